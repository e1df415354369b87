// The process that stands for a remote run on your machine. It is a session like any other, and
// keeps the connection: it passes streams, signals and renewed secrets on, connects again after a
// loss, and fetches the result. The run does not depend on it. The other machine is not trusted.
#pragma once

#include "features/remote/home/control_proxy.h"
#include "features/remote/home/remote_output.h"
#include "features/remote/home/trip.h"
#include "supervisor/outcome.h"
#include "supervisor/session/detachment.h"
#include "supervisor/session/listing.h"

namespace jail::remote {

/// Its threads never end, so it must last as long as the process.
class StandIn {
 public:
  /// Takes the session's name and its ports. `detachment` may be null.
  StandIn(std::shared_ptr<const plan::Plan> plan, Trip trip, supervisor::Detachment* detachment);

  Trip& trip() { return trip_; }
  /// The session ends here, as it has not begun there.
  void give_up();
  /// Returns when the result is here. If that cannot be, it ends the process, and leaves the Trip
  /// for `jail reconnect`. `first_viewer` is the channel on which the run was started, if it was.
  supervisor::Outcome follow(std::unique_ptr<Place> place, std::shared_ptr<Connection> connection,
                             sys::Fd first_viewer, bool feeds_input);

 private:
  Ended await_end();
  void on_running();
  void reconnect(bool is_news);
  /// For a machine that says that it has no such run.
  void try_another_node(const sys::Error& why);
  supervisor::Outcome bring_home(const Ended& ended);
  void release();
  [[noreturn]] void leave_unfinished(const sys::Error& why);
  // Each has a thread.
  void feed_input();
  void pass_signals();
  void renew_secrets();

  std::shared_ptr<const plan::Plan> plan_;
  Trip trip_;
  supervisor::Detachment* detachment_;
  supervisor::Listing listing_;
  sys::Fd control_socket_;
  Line line_;
  PublishedPorts ports_;
  ControlProxy proxy_;
  std::optional<RemoteOutput> output_;
  std::unique_ptr<Place> place_;
  std::shared_ptr<Connection> connection_;
  /// The process ends only with this held, since a refresh token is spent once it is sent.
  std::mutex renewing_;
  int wrong_nodes_ = 0;  ///< In a row.
  bool is_running_ = false;
  bool feeds_input_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace jail::remote
