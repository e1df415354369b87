// Asks one of the user's package managers which registry it uses, by running it outside the jail.
// The process that makes the plan does this. The tool is trusted only if no command could have
// changed it.
#pragma once

#include <string>

#include "features/toolchains/settings.h"
#include "host/host_paths.h"

namespace jail::toolchains {

/// The URL that the user's own tool prints, or "". The tool runs on the host, as a
/// host::HostProgram. Answers are kept in the state folder, without credentials.
std::string ask_tool(const Question& question, const Toolchains& settings,
                     const host::HostPaths& paths);

}  // namespace jail::toolchains
