// Stops and continues every process in the jail with signals, for `jail pause` and `jail resume`.
// Init runs it. The processes are the command's, and may fork or exit while it works.
#pragma once

#include <sys/types.h>

#include <vector>

namespace jail::sandbox {

/// A parent is stopped before its children and continued after them, so that no shell sees its job
/// stop. A process that was already stopped stays stopped.
class Freezer {
 public:
  void freeze();
  void thaw();
  bool is_frozen() const { return frozen_; }

 private:
  std::vector<pid_t> stopped_;
  bool frozen_ = false;
};

}  // namespace jail::sandbox
