// Forks and executes the command, and does job control for it. Init runs this, and so does each
// leader that it forks (see enter.h). Orders are trusted; signals from the command are not.
#pragma once

#include <sys/signalfd.h>

#include <optional>

#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"
#include "sandbox/messages.h"
#include "sandbox/seccomp.h"

namespace jail::sandbox {

/// Opens a PTY, and sends its master side over `control`. Returns the slave side, or nothing if no
/// stream was a terminal.
sys::Fd open_terminal(const Inheritance& inherited, const InitChannel& control);
/// Makes that PTY this session's controlling terminal, and puts it on each standard stream that was
/// the user's terminal.
void take_terminal(const sys::Fd& terminal, const Inheritance& inherited);

/// The command, as init sees it: a process group that init controls as a shell would. Init stays
/// the session's leader, since the kernel does not stop a group whose parent is in another session.
class Job {
 public:
  /// `filter` is the seccomp filter for the command to install. It is empty if this process has
  /// installed the command's filter already.
  Job(const plan::LaunchSpec& spec, const Inheritance& inherited,
      std::span<const sock_filter> filter, sys::Fd terminal, const InitChannel& control);

  /// Starts, signals or resumes the command. Any other order makes this process exit.
  void obey(const Order& message);
  void signal_group(int number);
  /// Forwards the signals that the terminal generated, reaps dead children, and reports when the
  /// command stops.
  void on_signal(const signalfd_siginfo& info);
  /// If the command has not started, cancels it and gives it the status of a death by this signal.
  void cancel_start(int number);
  /// The command's wait status, once it has ended.
  std::optional<int> status() const { return status_; }
  /// Turned off while jail itself stops the command, so that such a stop is not reported.
  void report_stops(bool wanted) { reports_stops_ = wanted; }

  /// Kills every other process in the jail, waits until they are gone, and returns how many it
  /// reaped.
  static size_t end_all();

 private:
  void start(const order::Start& wanted);
  void signal(int number);
  void resume(bool foreground);
  [[noreturn]] void become_command(const order::Start& wanted) const;
  pid_t group() const;

  const plan::LaunchSpec& spec_;
  const Inheritance& inherited_;
  std::span<const sock_filter> filter_;
  sys::Fd terminal_;
  const InitChannel& control_;

  pid_t pid_ = 0;
  std::optional<int> status_;
  bool reports_stops_ = true;
};

}  // namespace jail::sandbox
