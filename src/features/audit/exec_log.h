// Records each execve(2) in the audit log. It runs on the supervisor's seccomp listener thread.
// Paths and arguments are read from the command's memory, and are not trusted.
#pragma once

#include <map>

#include "features/audit/log.h"
#include "sandbox/seccomp_notify.h"

namespace jail::audit {

class ExecLog {
 public:
  ExecLog(Log& log, const supervisor::RunContext& context) : log_(log), context_(context) {}

  /// A SeccompListener::Observer. The call fails if the log is required and cannot be written.
  int observe(const sandbox::Notification& call);
  /// Records the run's first command from the plan. Returns as Log::record().
  bool record_command();

 private:
  bool is_leader(pid_t pid) const;
  bool is_made_by_jail(const sandbox::Notification& call, pid_t parent);
  bool record_exec(const sandbox::Notification& call);

  Log& log_;
  const supervisor::RunContext& context_;
  bool command_recorded_ = false;
  std::map<pid_t, pid_t> first_children_;  ///< By parent.
};

}  // namespace jail::audit
