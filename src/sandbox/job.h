#pragma once

#include <sys/signalfd.h>

#include <optional>

#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"
#include "sandbox/messages.h"
#include "sandbox/seccomp.h"

namespace jail::sandbox {

/// Makes a PTY this session's terminal, puts it wherever the real one was, and sends its master
/// side. Empty if there was no real one.
sys::Fd open_terminal(const Inheritance& inherited, const InitChannel& control);

/// The command, as init sees it: a process group that init controls as a shell would. Init stays
/// the session's leader, since the kernel does not stop a group whose parent is in another session.
class Job {
 public:
  /// `filter` is empty if this process is under the command's filter already.
  Job(const plan::LaunchSpec& spec, const Inheritance& inherited,
      std::span<const sock_filter> filter, sys::Fd terminal, const InitChannel& control);

  /// Starts, signals or resumes it. Any other order ends this process.
  void obey(const Order& message);
  void signal_group(int number);
  /// Passes on the terminal's own signals, reaps what has died and reports stops.
  void on_signal(const signalfd_siginfo& info);
  /// Before the start, makes it end as if by this signal.
  void call_off(int number);
  /// The command's wait status, once it has ended.
  std::optional<int> status() const { return status_; }
  /// A stop that jail itself has caused is not reported.
  void report_stops(bool wanted) { reports_stops_ = wanted; }

  /// Kills every other process in the jail, and waits until they are gone.
  static size_t end_all();

 private:
  void start(bool foreground);
  void signal(int number);
  void resume(bool foreground);
  [[noreturn]] void become_command(bool foreground) const;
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
