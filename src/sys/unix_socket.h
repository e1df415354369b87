// Binds and connects Unix sockets by path. Any process may call these, and the path is trusted.
#pragma once

#include <string>

namespace jail::sys {

/// bind(2) and connect(2), with their results and errno. A path that is too long for sun_path is
/// reached through its folder in /proc/self/fd, and is never cut short.
int bind_unix(int socket, const std::string& path);
int connect_unix(int socket, const std::string& path);

}  // namespace jail::sys
