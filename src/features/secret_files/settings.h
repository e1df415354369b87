// The profile keys that say which files count as secrets, and where they are looked for. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::secret_files {

struct SecretPatterns {
  // Gitignore patterns, from the root of each searched folder.
  policy::List<std::string> secrets;       ///< Hidden if untracked.
  policy::List<std::string> key_files;     ///< The same, if they hold a private key.
  policy::List<std::string> config_files;  ///< The same, if they hold any secret.
  policy::List<std::string> not_secrets;   ///< Exceptions to those three.

  policy::List<std::string> skipped;          ///< Names of folders that are never searched.
  policy::List<std::string> package_folders;  ///< The same, among installed tools.
  policy::List<std::string> system_folders;
  policy::List<std::string> shared_folders;
};

std::span<const policy::Key> keys();

}  // namespace jail::secret_files
