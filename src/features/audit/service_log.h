#pragma once

#include <string>

namespace jail::audit {

/// A session's id, this and a service's name are the file that holds that service's output.
constexpr const char* kServiceSuffix = ".service.";

/// For `jail log --service NAME`. `session` and `project` are "" where they were not given.
int show_service_log(const std::string& session, const std::string& project,
                     const std::string& name, bool follow);

}  // namespace jail::audit
