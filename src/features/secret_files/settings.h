// The profile keys that say which of the project's files count as secrets. The supervisor runs this
// while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::secret_files {

/// Gitignore patterns, from the project's root.
struct SecretPatterns {
  policy::List<std::string> secrets;       ///< Hidden if untracked.
  policy::List<std::string> key_files;     ///< The same, if they hold a private key.
  policy::List<std::string> config_files;  ///< The same, if they hold any secret.
  policy::List<std::string> not_secrets;   ///< Exceptions to those three.
};

std::span<const policy::Key> keys();

}  // namespace jail::secret_files
