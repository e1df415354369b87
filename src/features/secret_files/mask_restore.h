// Puts the real values back into a masked copy that a command has edited. It runs in `jail apply`,
// and holds the values only in memory. The edited text is untrusted: it may try to have a value
// returned under another key, or where the next run could read it.
#pragma once

#include <string>

#include "features/secret_files/mask_values.h"
#include "sys/text.h"

namespace jail::secret_files {

struct MaskedEdit {
  Syntax syntax = Syntax::dotenv;
  std::string name;    ///< From mask_name().
  std::string before;  ///< The masked copy that the command was given.
  std::string after;   ///< What it has made of that.
};

/// `edit.after` with the values that `host`, the user's file, has now. A placeholder under another
/// key stays, and a new reference to a secret key, as in X=${KEY}, becomes that key's placeholder.
/// Throws sys::Error if the edit would expose or garble a value.
std::string restore_values(const MaskedEdit& edit, const std::string& host);

/// The keys whose secret values the edit removes or replaces.
sys::Strings dropped_keys(const MaskedEdit& edit);

}  // namespace jail::secret_files
