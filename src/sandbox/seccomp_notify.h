// seccomp user notification, which lets the write monitor and the supervisor see chosen system
// calls before they run. Init installs the filter. Arguments are not trusted: a process can change
// the memory that they point at after it was read, so a call that is allowed to continue must be
// safe with any arguments.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::sandbox {

/// True if the kernel has SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which every listener here uses.
bool has_killable_notifications();

/// Installs `filter` in this process and its descendants, and returns its seccomp listener. Empty,
/// with errno set and nothing changed, if the kernel gives none. Needs no_new_privs.
sys::Fd listen_with(std::vector<sock_filter> filter);

/// A system call that is blocked until it is answered.
class Notification {
 public:
  explicit Notification(const seccomp_notif& notice) : notice_(notice) {}

  uint64_t id() const { return notice_.id; }
  int number() const { return notice_.data.nr; }
  /// The id of the calling thread in this process's pid namespace.
  pid_t pid() const { return static_cast<pid_t>(notice_.pid); }
  uint64_t argument(size_t index) const { return notice_.data.args[index]; }
  /// Copies from the caller's memory. False, with errno set, if it cannot be read.
  bool read(uint64_t address, void* into, size_t size) const;
  std::optional<std::string> text(uint64_t address, size_t most) const;
  /// Reads an array of strings such as argv, up to `most` bytes. If it is longer, `cut` is set.
  sys::Strings words(uint64_t address, size_t most, bool& cut) const;
  /// The path inside the jail of one of the caller's descriptors, or for AT_FDCWD of its working
  /// directory.
  std::string path_of(int descriptor) const;
  /// True only if there is certainly nothing at this absolute path inside.
  bool is_missing(const std::string& path) const;
  pid_t parent() const;
  /// True if the caller has made no successful execve since it was forked.
  bool has_never_executed() const;

 private:
  /// The process's memory from `address` to the end of its page; empty if it cannot be read.
  std::string_view rest_of_page(uint64_t address) const;

  const seccomp_notif& notice_;
  /// The pages read so far. Arguments lie close together, so this saves two system calls for most.
  mutable std::map<uint64_t, std::string> pages_;
};

/// Sees a call in the supervisor, and returns true if it has answered it. Never throws.
using Decider = std::function<bool(const Notification&, int listener)>;

/// From Linux 6.12, a thread that asks for a short time slice is scheduled sooner. That shortens
/// the time in which a signal can interrupt a notified call.
void request_short_time_slice();

}  // namespace jail::sandbox
