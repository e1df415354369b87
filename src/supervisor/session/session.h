#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "features/approvals/questions.h"
#include "features/services/services.h"
#include "net/listener.h"
#include "supervisor/session/display.h"
#include "supervisor/supervisor.h"

namespace jail::supervisor {

/// What makes a run a session: its control socket, its display and its services.
class Session {
 public:
  /// `control_socket` is empty for a run that is not listed.
  Session(const RunContext& context, plan::Plan& plan, const Launch& launch,
          sys::Fd control_socket);

  /// Calls `start_command` once the services are ready.
  void start(sys::Callback start_command);
  void on_frozen();
  /// When the jail is gone, before and after the terminal is the caller's again.
  void stop_serving();
  void finish();

  // For the methods of the control socket.
  const RunContext& context;
  plan::Plan& plan;  ///< The stage's, for live grants.
  Listing& listing() const { return *listing_; }
  /// Throws if the command has no terminal.
  Display& display();
  bool has_display() const { return display_.has_value(); }
  services::Services& services() { return services_; }
  uint64_t memory() const;
  /// Null if this run does not ask.
  approvals::Questions* questions() { return questions_ ? &*questions_ : nullptr; }

  // For the audit log. Each throws if a log is required and has failed.
  void record_grant(const char* kind, const std::string& subject, const char* by,
                    const char* scope) const;
  void record_host_command(const services::HostCommand& command, bool allowed) const;
  void record_entry(const sys::Strings& argv) const;

  enum class State { starting, running, paused, stopping };
  State state() const { return stopping_ ? State::stopping : paused_ ? State::paused : state_; }
  sys::Task<> set_paused(bool paused);
  void stop(std::chrono::milliseconds grace);
  sys::Fd user_namespace;
  sys::Fd mount_namespace;
  sys::Event ended;
  /// The last `send` that was begun. Each waits for the one before it.
  std::shared_ptr<sys::Event> last_typing;

 private:
  void save_screen();

  Listing* listing_;
  sys::Fd root_;
  std::optional<Display> display_;
  std::optional<approvals::Questions> questions_;
  services::Services services_;
  State state_ = State::starting;
  bool paused_ = false;
  bool stopping_ = false;
  std::deque<std::shared_ptr<sys::Event>> freezes_;
  std::vector<std::unique_ptr<RunningFeature>> parts_;
  sys::TaskGroup connections_;
  std::optional<net::Listener> listener_;
};

}  // namespace jail::supervisor
