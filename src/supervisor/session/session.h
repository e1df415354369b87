// What makes a run a session: its control socket, its display, and its state between running and
// paused. It lives in the supervisor. Only the user, from outside every jail, can connect.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "net/listener.h"
#include "supervisor/run_context.h"
#include "supervisor/session/detachment.h"
#include "supervisor/session/display.h"
#include "supervisor/session/listing.h"

namespace jail::supervisor {

class Session {
 public:
  enum class State { starting, running, paused, stopping };

  /// `control_socket` is empty for a run that is not listed. Either pointer may be null.
  Session(const RunContext& context, Listing* listing, Detachment* detachment,
          sys::Fd control_socket);

  // For the supervisor.
  void mark_running() { state_ = State::running; }
  void on_frozen();
  /// Call this as soon as the jail is gone.
  void stop_serving() { listener_.reset(); }
  /// Call this once the user's terminal has been restored.
  void finish();

  // For features, and their methods on the control socket.
  bool is_listed() const { return listing_ != nullptr; }
  /// Requires is_listed(), which holds whenever the control socket is served.
  Listing& listing() const { return *listing_; }
  bool has_display() const { return display_.has_value(); }
  /// Throws if the command has no terminal.
  Display& display();
  State state() const { return stopping_ ? State::stopping : paused_ ? State::paused : state_; }
  sys::Task<> set_paused(bool paused);
  void stop(std::chrono::milliseconds grace);

  const RunContext& context;
  sys::Event ended;
  /// Is set when the latest `send` has been typed. Each `send` waits for the one before it.
  std::shared_ptr<sys::Event> last_typing;

 private:
  void save_screen();

  Listing* listing_;
  std::optional<Display> display_;
  State state_ = State::starting;
  bool paused_ = false;
  bool stopping_ = false;
  std::deque<std::shared_ptr<sys::Event>> freezes_;
  sys::TaskGroup connections_;
  std::optional<net::Listener> listener_;
};

}  // namespace jail::supervisor
