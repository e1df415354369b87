// A parallel for loop, with which the supervisor and subcommands such as `jail undo` scan many
// files. It has no input of its own.
#pragma once

#include <cstddef>
#include <functional>

namespace jail::sys {

/// Calls `step` with each number below `count`, on several threads if there are enough steps. All
/// threads have ended when it returns. The first exception stops the work and is rethrown here.
void for_each_index(size_t count, const std::function<void(size_t)>& step);

}  // namespace jail::sys
