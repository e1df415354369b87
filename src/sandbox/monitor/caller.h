// The thread that waits in a monitored system call, as the write monitor sees it: its memory, its
// descriptors and its umask. All of that is the command's, and is not trusted.
#pragma once

#include <string>

#include "sandbox/monitor/resolve.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox::monitor {

/// Thrown if the kernel does not let the monitor look into the caller.
struct Unreadable {};

/// Its methods throw sys::Error with the errno that the call would get.
class Caller : public Origin {
 public:
  explicit Caller(const Notification& notification) : notification_(notification) {}

  const Notification& notification() const { return notification_; }
  std::string bytes(uint64_t address, size_t size) const;
  /// A C string. One that does not fit in `size` bytes gives the errno `too_long`.
  std::string text(uint64_t address, size_t size, int too_long) const;
  /// The same open file as the caller's descriptor.
  sys::Fd duplicate(int descriptor) const;
  /// The flags of open(2) that the caller's descriptor has.
  int flags_of(int descriptor) const;
  mode_t umask() const;
  /// The soft limit on a resource such as RLIMIT_FSIZE.
  uint64_t limit(int resource) const;
  /// False if an open(2) of the caller's would fail with EMFILE.
  bool has_free_descriptor() const;

  sys::Fd open(int descriptor) const override;
  pid_t thread() const override { return notification_.pid(); }
  pid_t process() const override;

 private:
  uint64_t status(std::string_view label, int base) const;

  const Notification& notification_;
  mutable std::string status_;  ///< The start of its status file, once that has been read.
};

/// Leaves this process the capabilities that it is using, and CAP_SYS_PTRACE in reserve if it has
/// that. A Caller needs it for a process that is not dumpable.
void keep_ptrace_in_reserve(bool keeps_effective);

}  // namespace jail::sandbox::monitor
