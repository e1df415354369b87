#pragma once

#include <string>

#include "features/toolchains/settings.h"
#include "host/host_paths.h"

namespace jail::toolchains {

/// The URL that the user's own tool prints, or "". The tool runs on the host, so it is started in
/// "/", with few variables, and only if no jailed command could have changed it or its interpreter.
/// Answers are kept in the state folder, without credentials.
std::string ask_tool(const Question& question, const Toolchains& settings,
                     const host::HostPaths& paths);

}  // namespace jail::toolchains
