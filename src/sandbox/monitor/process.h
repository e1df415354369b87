// Starts and confines the write monitor: the process that makes every write for the command, which
// Landlock forbids to make any. Init runs this once it has enforced the grants, so the monitor has
// those and no more. The monitor then trusts only the supervisor.
#pragma once

#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"
#include "sandbox/messages.h"

namespace jail::sandbox::monitor {

/// Init's handle on the monitor.
class Process {
 public:
  /// The monitor has to read the command's memory. Yama allows that to an ancestor, or with a
  /// capability in the command's user namespace.
  enum class Place {
    child,   ///< Init has that capability, and leaves it to the monitor.
    parent,  ///< The calling process becomes the monitor, and its child goes on as init.
  };

  /// No monitor.
  Process() = default;
  /// Returns in init, which then has no right to write any file but devices, those of /proc and
  /// redirected streams. Needs no_new_privs.
  Process(const plan::LaunchSpec& spec, const Inheritance& inherited, const InitChannel& control,
          Place place, int terminal);

  /// Gives the monitor the seccomp listener. Throws if there is none.
  void serve(int listener) const;
  /// Becomes readable when the monitor has ended; -1 without one.
  int fd() const { return channel_.fd(); }
  /// The monitor's pid if it is a child of init's, or else 0.
  pid_t child() const { return child_; }
  /// Without Landlock's scope for signals, the command can stop the monitor.
  void continue_if_stopped() const;

 private:
  /// The monitor answers with the error that kept it from starting, if any.
  using Handover = ipc::Channel<sys::Fd, std::optional<sys::Error>>;

  Handover channel_;
  pid_t child_ = 0;
};

}  // namespace jail::sandbox::monitor
