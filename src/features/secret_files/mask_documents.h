// Puts the real values back into the masked copy of an agent's JSON or TOML settings that a command
// has edited. It runs in `jail apply`, and holds the values only in memory. The edited text is
// untrusted: it may try to have a value returned under another key, or where no mask would cover
// it.
#pragma once

#include "features/secret_files/mask_restore.h"

namespace jail::secret_files {

/// restore_values() for Syntax::document. A string with a placeholder becomes the string that
/// `host` has under the same keys, and after the same option. Throws sys::Error if there is none.
std::string restore_document(const MaskedEdit& edit, const std::string& host);

size_t count_placeholders(std::string_view text);

}  // namespace jail::secret_files
