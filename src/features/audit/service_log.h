// Shows the saved output of a session's service, in `jail log` outside the jail. The output is
// untrusted, so no escape sequence in it reaches the terminal.
#pragma once

#include <string>

namespace jail::audit {

/// A service's output is in a file named by the session's id, this text and the service's name.
constexpr const char* kServiceSuffix = ".service.";

/// For `jail log --service NAME`. `session` and `project` are "" where they were not given.
int show_service_log(const std::string& session, const std::string& project,
                     const std::string& name, bool follow);

}  // namespace jail::audit
