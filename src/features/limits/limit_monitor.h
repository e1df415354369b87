// The limit monitor runs a LimitWatch in a process of its own, outside the jail. The supervisor
// cannot do that work: it is suspended when the command stops itself, while the rest of the jail
// runs on, and if it is killed it cannot remove the cgroup. The monitor is jail's binary, started
// anew with no variables, so that it has none of the supervisor's secrets. The two trust each
// other.
#pragma once

#include <optional>
#include <variant>

#include "features/limits/cgroup.h"
#include "features/limits/limit_watch.h"
#include "ipc/channel.h"
#include "sandbox/jail.h"
#include "supervisor/child_process.h"

namespace jail::limits {

constexpr const char* kMonitorSubcommand = "__limit-monitor";

/// The first message to the monitor. It answers with Watching, or with an error.
struct StartWatching {
  WatchRequest request;
  sys::Fd init;  ///< A pidfd.
  // For a sandbox::Usage.
  sys::Fd root;
  sys::Strings folders;
  pid_t top;
  uint64_t own;

  std::string cgroup;  ///< Its folder, or "" if the run has none.
  pid_t supervisor;
  pid_t supervisor_group;
};
struct TerminalUsed {};
struct Watching {};

/// The supervisor's end. When the supervisor shuts it down, the monitor answers with the Hits.
using MonitorChannel = ipc::Channel<std::variant<StartWatching, TerminalUsed>,
                                    std::variant<Watching, Hits, sys::Error>>;

/// The supervisor's handle on the monitor.
class LimitMonitor {
 public:
  /// Returns once the monitor watches the jail, and throws if it cannot. `cgroup` is empty if the
  /// run has none.
  LimitMonitor(const WatchRequest& request, const sandbox::Jail& jail, const sandbox::Usage& usage,
               const std::optional<Cgroup>& cgroup);
  ~LimitMonitor();
  LimitMonitor(const LimitMonitor&) = delete;
  LimitMonitor& operator=(const LimitMonitor&) = delete;

  /// Becomes readable before dismiss() only if the monitor has died.
  int fd() const { return channel_.fd(); }
  /// Tells it that the terminal was used.
  void note_activity() const;
  /// It ends the jail if that still runs, and removes the cgroup. Empty if the monitor had died.
  std::optional<Hits> dismiss();

 private:
  MonitorChannel channel_;
  std::optional<supervisor::ChildProcess> process_;
};

/// The monitor's main function. Its standard input is the channel to the supervisor.
int run_limit_monitor();

}  // namespace jail::limits
