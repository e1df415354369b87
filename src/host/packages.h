// Finds the folders that an installed program needs, so that they can be granted along with it. It
// runs in the process that makes the plan. It reads package.json files that a command may have
// written, so the caller has to check each folder before granting it.
#pragma once

#include <vector>

#include "host/host_paths.h"
#include "sys/resolve.h"

namespace jail::host {

/// `quick` assumes that a global npm package contains all its dependencies, as npm arranges.
enum class Effort { quick, thorough };

/// The folders that `program` was installed with, recognised by the layouts of npm packages, Python
/// virtual environments and `--prefix` installations.
std::vector<sys::Resolved> installation_of(const sys::Resolved& program, const HostPaths& paths,
                                           Effort effort);

}  // namespace jail::host
