// The write monitor's threads, which take the command's calls from the seccomp listener and have
// them made one at a time. They do not look at a call's arguments.
#pragma once

#include <linux/seccomp.h>

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "sys/fd.h"

namespace jail::sandbox::monitor {

/// The kernel wakes a receiver on the caller's CPU, and waking another thread would cost more than
/// the call. So the thread that receives a call also makes it. But until a notification has been
/// received, a signal can fail its call with EINTR. So a second thread receives meanwhile.
class Receivers {
 public:
  /// Gets a call, or nothing if the supervisor has sent an order. It must not throw for a call.
  using Handler = std::function<void(const std::optional<seccomp_notif>&)>;

  /// Starts the two threads. The monitor exits once no process is left that has the listener's
  /// seccomp filter.
  Receivers(int listener, int supervisor, Handler handler);
  [[noreturn]] void await_orders();

 private:
  [[noreturn]] void receive_calls(int listener);
  /// Queues `input`, and then handles all that is queued, unless another thread is doing so.
  void submit(const std::optional<seccomp_notif>& input);

  Handler handler_;
  sys::Fd epoll_;
  std::mutex mutex_;
  std::deque<std::optional<seccomp_notif>> queue_;
  bool is_handling_ = false;
};

}  // namespace jail::sandbox::monitor
