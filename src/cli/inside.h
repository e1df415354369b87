#pragma once

#include <string>
#include <string_view>

namespace jail::cli {

/// From inside a jail: sends `request` to one of the supervisor's sockets, and returns its reply.
std::string ask_supervisor(const char* usual_path, std::string_view request);

}  // namespace jail::cli
