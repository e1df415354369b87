#pragma once

#include <string>

#include "plan/launch_spec.h"

namespace jail::sandbox {

/// Makes a plan's file or link at `path` beneath `top`, with the folders above it. In the private
/// home an earlier command may have left anything in the way, which is moved aside.
void put_file_or_link(const plan::Mount& mount, int top, const std::string& path);

}  // namespace jail::sandbox
