// The profile keys under `masks`: which secret files are shown as masked copies, and which of their
// keys keep their values. The supervisor runs this while it loads profiles, which may come from an
// untrusted project.
#pragma once

#include <utility>
#include <vector>

#include "features/secret_files/mask_syntax.h"
#include "policy/key_table.h"

namespace jail::secret_files {

struct MaskSettings {
  /// Shell patterns for a file's name, in lower case. The last that matches decides.
  std::vector<std::pair<std::string, Syntax>> syntaxes;
  policy::List<std::string> shown;  ///< Each is KEY or FILE:KEY.
};

/// Those of keys(), followed by the keys under `masks`.
std::span<const policy::Key> keys_with_masks();
std::span<const policy::Option> mask_options();

}  // namespace jail::secret_files
