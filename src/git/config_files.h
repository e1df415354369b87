// Lists a repository's configuration files, which may hold credentials. It runs outside the jail.
// The git directory is untrusted, so no symlink is followed.
#pragma once

#include <set>
#include <string>

#include "host/project.h"

namespace jail::git {

/// Those of the repository, of each of its work trees, and of their submodules. The two that
/// `repository` itself reads are listed even if they do not exist.
std::set<std::string> config_files(const host::Repository& repository);

}  // namespace jail::git
