// A process's environment variables as a map. Any process may use it. The values are as trustworthy
// as whoever started the process: inside a jail, that is the command.
#pragma once

#include <map>
#include <string>

namespace jail::sys {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment current_environment();
/// The variable's value, or "" if it is unset.
std::string value_of(const Environment& environment, std::string_view name);

}  // namespace jail::sys
