// Finds the command's program on the host, and the files that it needs in the jail. The supervisor
// runs this while it makes the plan. The name is the user's, but a jailed command may have written
// the files and symlinks that it leads to.
#pragma once

#include <string>
#include <vector>

#include "host/grant.h"
#include "host/host_paths.h"
#include "host/packages.h"

namespace jail::host {

/// The file that `name` stands for on the host, as a shell would find it from `directory`. If PATH
/// has none, `name` itself: it may have been installed in the private home.
std::string find_program(const User& user, const std::string& name, const std::string& directory);

/// What must be readable for `program` to run: itself, its links, its interpreter, and the package
/// or installation that each belongs to. Nothing else in the folders around them.
std::vector<Grant> program_grants(const HostPaths& paths, const std::string& program,
                                  Effort effort = Effort::thorough);

}  // namespace jail::host
