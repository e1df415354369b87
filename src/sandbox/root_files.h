// Creates the files and symlinks that a LaunchSpec lists. Init does this, or the supervisor under
// `--isolation landlock`. Their content is trusted; what is already in the private home is not.
#pragma once

#include <string>

#include "plan/launch_spec.h"

namespace jail::sandbox {

/// Creates the file or symlink `mount` at `path` beneath `top`, with its parent folders. In the
/// private home an earlier command may have left anything in the way, which is moved aside.
void put_file_or_link(const plan::Mount& mount, int top, const std::string& path);

}  // namespace jail::sandbox
