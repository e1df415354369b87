// What a feature can use of a running jail, and how the supervisor calls the feature back. All of
// it runs in the supervisor, on its event loop. Nothing that arrives from the jail through these
// members is trusted.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <memory>
#include <vector>

#include "net/egress.h"
#include "plan/run_state.h"
#include "sandbox/jail.h"
#include "sandbox/seccomp_listener.h"
#include "supervisor/host_watch.h"
#include "supervisor/job_control.h"
#include "supervisor/outcome.h"
#include "terminal/messages.h"

namespace jail::supervisor {

class Session;

/// What a feature does beside the command. It is destroyed before anything in the RunContext.
class RunningFeature {
 public:
  virtual ~RunningFeature() = default;

  /// The command starts once each feature in turn has called `ready`.
  virtual void when_ready(const sys::Callback& ready) { ready(); }
  /// For `jail pause`, `jail resume` and `jail stop`.
  virtual void set_paused(bool /*paused*/) {}
  virtual void stop(std::chrono::milliseconds /*grace*/) {}
  /// Every process in the jail is gone, but the user's terminal has not been restored yet.
  virtual void on_jail_ended() {}
  /// The user's terminal has been restored, so the feature can print its report.
  virtual void finish(Outcome& /*outcome*/) {}
};

/// A jail that is built, and whose command has not started yet.
struct RunContext {
  /// The plan that the run started with. For what a live grant can change (hosts, ports, and the
  /// paths that the command can read or write), use `current_plan`.
  const plan::Plan& plan;
  /// A live grant replaces it, so hold a copy of the pointer across a co_await.
  std::shared_ptr<const plan::Plan>& current_plan;

  sys::Loop& loop;
  sandbox::Jail& jail;
  net::Egress& egress;
  JobControl& job;
  sandbox::SeccompListener& calls;
  HostWatch& host_watch;
  int run_folder;  ///< plan::kRunFolder, where the command can connect to sockets.
  int home;        ///< The private home, without the mounts in it.

  const plan::RunStates& states;
  const std::vector<std::unique_ptr<RunningFeature>>& running;
  Session* session = nullptr;  ///< Set before any feature starts.

  /// The RunState or the RunningFeature of this type, or null if the run has none.
  template <class T>
  T* find() const {
    const auto among = [](const auto& list) -> T* {
      for (const auto& entry : list) {
        if (T* found = dynamic_cast<T*>(entry.get())) return found;
      }
      return nullptr;
    };
    return std::is_base_of_v<plan::RunState, T> ? among(states) : among(running);
  }

  /// Puts a file that the command can read into the run folder.
  void publish(const std::string& name, std::string_view content, mode_t mode = 0644) const;
  /// A listening Unix socket in the run folder, for the command to connect to.
  /// An ipc channel needs SOCK_SEQPACKET.
  sys::Fd listen(const std::string& name, int type = SOCK_STREAM) const;
  /// Tells the user something while the command runs, unless jail is to be quiet.
  void print_notice(std::string_view text, const sys::Strings& details = {}) const;
};

}  // namespace jail::supervisor
