// The stand-in: the process on your machine that takes the place of a remote run's supervisor. It
// is a session like any other, and keeps the connection: it passes streams, signals and renewed
// secrets on, connects again after a loss, and fetches the result. The run does not depend on it.
// The other machine is not trusted.
#pragma once

#include "features/remote/home/control_proxy.h"
#include "features/remote/home/remote_output.h"
#include "features/remote/home/remote_run.h"
#include "supervisor/outcome.h"
#include "supervisor/session/detachment.h"
#include "supervisor/session/listing.h"

namespace jail::remote {

/// Its threads never end, so it must last as long as the process.
class StandIn {
 public:
  /// Takes the session's name and its ports. `detachment` may be null.
  StandIn(std::shared_ptr<const plan::Plan> plan, RemoteRun run,
          supervisor::Detachment* detachment);

  RemoteRun& run() { return run_; }
  /// Ends the local session of a run that could not be started.
  void give_up();
  /// Returns once the result has been fetched. If that is impossible, it ends the process, and
  /// leaves the RemoteRun for `jail reconnect`. `first_viewer` is the channel on which this process
  /// started the run, or empty.
  supervisor::Outcome follow(std::unique_ptr<Place> place, std::shared_ptr<Connection> connection,
                             sys::Fd first_viewer, bool feeds_input);

 private:
  Ended await_end();
  void on_running();
  void reconnect(bool is_news);
  /// Connects again after a machine has said that it has no such run.
  void try_another_node(const sys::Error& why);
  supervisor::Outcome fetch_result(const Ended& ended);
  void release();
  void send_signal(int number, bool to_group);
  [[noreturn]] void leave_unfinished(const sys::Error& why);
  // Each of these runs on a thread of its own.
  void feed_input();
  void pass_signals();
  void renew_secrets();

  std::shared_ptr<const plan::Plan> plan_;
  RemoteRun run_;
  supervisor::Detachment* detachment_;
  supervisor::Listing listing_;
  sys::Fd control_socket_;
  RemoteControl control_;
  PublishedPorts ports_;
  ControlProxy proxy_;
  std::optional<RemoteOutput> output_;
  std::unique_ptr<Place> place_;
  std::shared_ptr<Connection> connection_;
  /// The process takes this before it exits: a refresh token is spent once it has been sent, so its
  /// successor must be saved.
  std::mutex renewing_;
  int wrong_nodes_ = 0;  ///< How many machines in a row have not had the run.
  bool is_running_ = false;
  bool feeds_input_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace jail::remote
