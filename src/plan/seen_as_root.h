// A feature's request that the user has uid 0 inside the jail's user namespace. The process that
// makes the plan reads it, and it is trusted.
#pragma once

namespace jail::plan {

/// In the plan's findings. The command gains no capability by it, and its files are still the
/// user's on the host.
struct SeenAsRoot {
  bool is_wanted = false;
};

}  // namespace jail::plan
