#pragma once

#include <string>

namespace jail::cli {

/// For `jail log --service NAME`. `session` and `project` are "" where they were not given.
int show_service_log(const std::string& session, const std::string& project,
                     const std::string& name, bool follow);

}  // namespace jail::cli
