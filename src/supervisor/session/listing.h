// Registers a run in the user's list of sessions, and makes its control socket. It runs in the
// supervisor. The request that it records is trusted.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "supervisor/session/record.h"

namespace jail::supervisor {

/// A run's own entry in the Registry. A run that is neither named nor detached leaves no entry
/// behind, since its caller has the status, and runs unlisted if the state folder cannot be
/// written.
class Listing {
 public:
  Listing(const plan::PartialPlan& plan, bool detached);
  ~Listing();
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  /// Returns the control socket, or nothing if the run goes unlisted.
  /// Throws if the name is taken.
  sys::Fd open(const plan::Plan& plan);
  const Record& record() const { return record_; }

  /// Makes the entry outlast the run.
  void keep() { kept_ = true; }
  /// Whether the user asked for a session, by a name or by detaching.
  bool is_wanted() const { return record_.detached || !record_.name.empty(); }
  /// Makes one more of the session's files, for appending.
  sys::Fd create(const std::string& suffix);

  /// conclude() calls `step` with the wait status, after the report and the review of guarded
  /// paths.
  void at_end(std::function<void(int)> step) { last_steps_.push_back(std::move(step)); }
  void conclude(int status);

 private:
  sys::Fd listen() const;
  void write_record();

  host::User user_;
  std::string id_;
  Record record_;
  sys::Fd folder_;
  sys::Fd file_;
  bool kept_;
  bool concluded_ = false;
  std::vector<std::function<void(int)>> last_steps_;
};

/// bind(2) or connect(2) to a socket in a folder, however long the folder's path is.
bool reach_socket(int socket, int folder, const std::string& name, bool bind);

}  // namespace jail::supervisor
