#pragma once

#include <vector>

#include "host/host_paths.h"
#include "sys/resolve.h"

namespace jail::host {

/// `quick` trusts a global npm package to hold all its dependencies, as npm arranges.
enum class Effort { quick, thorough };

/// The folders that `program` was installed with, told by the layouts of npm packages, Python
/// virtual environments and `--prefix` installations.
std::vector<sys::Resolved> installation_of(const sys::Resolved& program, const HostPaths& paths,
                                           Effort effort);

}  // namespace jail::host
