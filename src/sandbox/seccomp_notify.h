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

/// Lets the supervisor see chosen system calls before they run. A process can change what its
/// arguments point at once they have been read, so a call that is let go on must be safe with any.
namespace jail::sandbox {

/// True if the kernel has SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which every listener here uses.
bool has_killable_notifications();

/// From now on each of `calls`, in this process and all that it starts, waits for whoever holds the
/// result. Empty, with nothing changed, where no listener can be had. Needs no_new_privs.
sys::Fd notify_on(const sys::Strings& calls);
/// The same, for the calls that `filter` chooses. On failure errno is set.
sys::Fd listen_with(std::vector<sock_filter> filter);

/// A call that is waiting.
class Notification {
 public:
  explicit Notification(const seccomp_notif& notice) : notice_(notice) {}

  uint64_t id() const { return notice_.id; }
  int number() const { return notice_.data.nr; }
  /// The calling thread, as the host knows it.
  pid_t pid() const { return static_cast<pid_t>(notice_.pid); }
  uint64_t argument(size_t index) const { return notice_.data.args[index]; }
  /// False if the process's memory is closed to the supervisor.
  bool read(uint64_t address, void* into, size_t size) const;
  std::optional<std::string> text(uint64_t address, size_t most) const;
  /// An array like argv, of at most `most` bytes. If it is longer, `cut` is set.
  sys::Strings words(uint64_t address, size_t most, bool& cut) const;
  /// The path inside the jail of one of its descriptors, or for AT_FDCWD of its directory.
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
  /// Arguments lie close together, so this saves two system calls for most.
  mutable std::map<uint64_t, std::string> pages_;
};

/// Answers a listener on a thread of its own. A signal that comes before a call has been picked up
/// makes it fail with EINTR, so it cannot wait for a busy event loop.
class SeccompListener {
 public:
  /// Runs on the listener's thread. Returns 0 to let the call go on, or else its errno.
  using Observer = std::function<int(const Notification&)>;
  /// Its observer is not called once it is gone, which has to be before the listener is.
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
