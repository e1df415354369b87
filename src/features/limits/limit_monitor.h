#pragma once

#include <optional>

#include "features/limits/cgroup.h"
#include "features/limits/limit_watch.h"

namespace jail::limits {

/// Runs a LimitWatch in a process of its own, outside the jail. The supervisor cannot do that work:
/// it is suspended when the command stops itself, while the rest of the jail runs on, and if it is
/// killed it cannot remove the cgroup.
class LimitMonitor {
 public:
  /// `cgroup` is empty if the run has none.
  LimitMonitor(const WatchRequest& request, const sandbox::Usage& usage,
               std::optional<Cgroup>& cgroup, pid_t init);
  ~LimitMonitor();
  LimitMonitor(const LimitMonitor&) = delete;
  LimitMonitor& operator=(const LimitMonitor&) = delete;

  /// Becomes readable before dismiss() only if the warden has died.
  int fd() const { return link_.get(); }
  /// Tells it that the terminal was used.
  void note_activity() const;
  /// It ends the jail if that still runs, and removes the cgroup. Empty if the warden had died.
  std::optional<Hits> dismiss();

 private:
  sys::Fd link_;
  pid_t pid_ = 0;
};

}  // namespace jail::limits
