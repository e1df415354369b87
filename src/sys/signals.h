// Receives signals through a signalfd, and raises one again with its default action. The
// supervisor, init and the subcommands that attach to a session use it. It does not check who sent
// a signal.
#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>
#include <optional>

#include "sys/fd.h"

namespace jail::sys {

sigset_t signal_set(std::initializer_list<int> signals);

/// Blocks `signals` and delivers them through a descriptor.
class SignalReader {
 public:
  explicit SignalReader(const sigset_t& signals);

  int fd() const { return fd_.get(); }
  /// The next pending signal, if there is one. Never blocks.
  std::optional<signalfd_siginfo> next();

 private:
  Fd fd_;
};

/// Blocks all signals while it exists. Start a thread within its scope: the thread inherits the
/// mask, and must never take a signal that the loop is waiting for.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Sends `signal` to `target`, which is this process or its group, and lets it take its default
/// action here although it is blocked. Returns unless that action ends the process.
void raise_with_default_action(int signal, pid_t target);

}  // namespace jail::sys
