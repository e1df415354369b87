// Opens a login page in the user's browser. The supervisor runs it. The URL comes from the command,
// so the caller must have checked it.
#pragma once

#include <string>

#include "host/host_paths.h"

namespace jail::login {

/// Starts the user's browser on the host and does not wait for it: $BROWSER, or else the desktop's
/// opener. Nothing that a jailed command could have written is run. Throws sys::Error if there is
/// no browser, or it cannot start.
void open_in_browser(const host::HostPaths& paths, const std::string& url);

}  // namespace jail::login
