#pragma once

#include <memory>
#include <string>
#include <vector>

#include "features/audit/log.h"
#include "net/egress.h"
#include "plan/plan.h"
#include "sandbox/jail.h"
#include "sandbox/seccomp_notify.h"
#include "supervisor/job_control.h"
#include "supervisor/outcome.h"

namespace jail::supervisor {

/// A jail that is built, and whose command has not started. All of it outlives every Part.
struct RunContext {
  const plan::Plan& plan;
  sys::Loop& loop;
  sandbox::Jail& jail;
  net::Egress& egress;
  JobControl& job;
  audit::Log& audit;
  sandbox::SeccompListener& calls;
  int run_folder;  ///< policy::kRunFolder, where the command can connect to sockets.
  int home;        ///< The private home, without the mounts in it.

  /// Puts a file that the command can read into the run folder.
  void publish(const std::string& name, std::string_view content, mode_t mode = 0644) const;
  /// A listening Unix socket in the run folder, for the command to connect to.
  sys::Fd listen(const std::string& name) const;
  /// The root of the jail. Call it before the command starts, which could move the way there.
  sys::Fd open_root() const;
  /// Adds to the audit log. Throws if that is required and has failed.
  void record(const audit::Fields& event) const;
  /// Tells the user something while the command runs, unless jail is to be quiet.
  void print_notice(std::string_view text, const sys::Strings& details = {}) const;
};

/// Something that the supervisor does beside the command, in the runs that need it.
class RunningFeature {
 public:
  virtual ~RunningFeature() = default;

  /// Called when every process in the jail is gone and the terminal is the user's again.
  virtual void finish(Outcome& /*outcome*/) {}
};

}  // namespace jail::supervisor
