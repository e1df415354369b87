// Tells which of a jail's processes are running, for proxy/node_race.h. It runs in the supervisor.
// The command controls the names and the number of its threads.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::credentials {

/// A thread in the jail that is running or ready to run.
struct BusyThread {
  uint32_t id;
  uint64_t ticks;  ///< The CPU time that it has used, in hundredths of a second.
};

class ProcessStates {
 public:
  /// `root` and `top` as for sandbox::Usage. Call this before the command starts.
  ProcessStates(int root, pid_t top);

  /// If the jail's threads are too many to look at, or a second kernel's, the list ends with id 0.
  std::vector<BusyThread> busy() const;

 private:
  sys::Strings pids() const;

  sys::Fd proc_;
  pid_t top_;
};

}  // namespace jail::credentials
