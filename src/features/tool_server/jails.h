// The sessions and snapshots that belong to one server. The server runs it. The client's names for
// them are not trusted: they are looked up only here, so none can lead to another of the user's.
#pragma once

#include <map>

#include "features/sessions/operations/enter.h"
#include "features/tool_server/worker.h"
#include "policy/policy.h"

namespace jail::tool_server {

/// What the server's command line has fixed.
struct Terms {
  plan::Request request;
  std::string project;  ///< "" if there is none.
  policy::ProjectMode project_mode;
};

/// The first jail is "main", or "". The others are its forks, which end with it. None is ever
/// started again, as that would undo `jail stop` and the time limits.
///
/// Each `status` is kept up to date for the client, and must outlive the task.
class Jails {
 public:
  Jails(sys::Loop& loop, Terms terms) : loop_(loop), terms_(std::move(terms)) {}
  /// Stops the sessions, waits for them, and prints their supervisors' messages.
  ~Jails();
  Jails(const Jails&) = delete;
  Jails& operator=(const Jails&) = delete;

  const Terms& terms() const { return terms_; }
  /// Starts the main jail in the background, unless it has been started.
  void warm_up();

  sys::Task<sessions::Entrance> enter(std::string name, sys::Strings argv);
  sys::Task<Json> list_changes(std::string name, ChangesOrder order, std::string& status);
  sys::Task<Json> snapshot(std::string source, std::string name, std::string& status);
  /// `source` is a jail or a snapshot.
  sys::Task<Json> fork(std::string source, std::string name, std::string& status);
  /// Ends a fork. Its draft stays.
  void stop(const std::string& name);

 private:
  struct Owned {
    supervisor::Found record;
    sys::Fd lifeline;  ///< Closing it stops the session.
  };

  sys::Task<> run_main();
  /// Returns once the main jail has started, and the jail `name` is not paused for a copy.
  sys::Task<> await_usable(std::string name);
  /// Waits for any earlier copy, and checks that `name` is free. `source` counts as being copied
  /// until the returned descriptor is closed both here and in the worker, which outlives a
  /// cancelled call.
  sys::Task<sys::Fd> begin_copy(std::string source, std::string name);
  sys::Task<> mark_as_being_copied(std::string name, sys::Fd until_closed);
  Owned& find(const std::string& name);
  void adopt(const std::string& name, const Json& started, sys::Fd lifeline);

  sys::Loop& loop_;
  const Terms terms_;
  std::optional<supervisor::Registry> registry_;  // Its folder may not exist before a session does.
  std::map<std::string, Owned> jails_;
  std::map<std::string, std::string> snapshots_;  // From the client's names to the stored ones.
  std::optional<std::string> being_copied_;
  size_t copies_ = 0;
  bool is_warming_ = false;
  std::optional<sys::Error> start_failure_;
  sys::Event started_;
  std::optional<sys::TaskGroup> tasks_{std::in_place};
};

}  // namespace jail::tool_server
