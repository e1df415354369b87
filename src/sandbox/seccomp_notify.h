// seccomp user notification, which lets the supervisor see chosen system calls before they run.
// Init installs the filter, and the supervisor answers. Arguments are not trusted: a process can
// change the memory that they point at after it was read, so a call that is allowed to continue
// must be safe with any arguments.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::sandbox {

/// True if the kernel has SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which every listener here uses.
bool has_killable_notifications();

/// Installs a filter that notifies on each of `calls`, in this process and its descendants, and
/// returns the seccomp listener. Empty, with nothing changed, if the kernel gives no listener.
/// Needs no_new_privs.
sys::Fd notify_on(const sys::Strings& calls);
/// The same, for the calls that `filter` chooses. On failure errno is set.
sys::Fd listen_with(std::vector<sock_filter> filter);

/// A system call that is blocked until the supervisor answers.
class Notification {
 public:
  explicit Notification(const seccomp_notif& notice) : notice_(notice) {}

  uint64_t id() const { return notice_.id; }
  int number() const { return notice_.data.nr; }
  /// The id of the calling thread in the supervisor's pid namespace.
  pid_t pid() const { return static_cast<pid_t>(notice_.pid); }
  uint64_t argument(size_t index) const { return notice_.data.args[index]; }
  /// Copies from the caller's memory. False if the supervisor cannot read it.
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

/// Answers a seccomp listener on a thread of its own. A system call fails with EINTR if a signal
/// arrives before its notification has been received, so notifications cannot wait for a busy event
/// loop.
class SeccompListener {
 public:
  /// Runs on the listener's thread. Returns 0 to let the call go on, or else its errno.
  using Observer = std::function<int(const Notification&)>;
  /// Destroying it unsubscribes the observer. It must be destroyed before the SeccompListener.
  using Subscription = std::shared_ptr<void>;

  /// Sees each call after the observers, and returns true if it has answered it. Never throws.
  using Decider = std::function<bool(const Notification&, int listener)>;

  /// Either may be empty.
  explicit SeccompListener(sys::Fd listener, Decider decider = {});
  ~SeccompListener();

  bool is_live() const { return static_cast<bool>(listener_); }
  /// Every observer sees every watched call.
  [[nodiscard]] Subscription subscribe(Observer observer);

 private:
  void serve();
  int observe(const Notification& call);

  sys::Fd listener_;
  Decider decider_;
  sys::Fd stop_;
  std::mutex mutex_;
  std::list<Observer> observers_;
  std::thread thread_;
};

}  // namespace jail::sandbox
