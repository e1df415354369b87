// The supervisor's side of the jail's one seccomp listener. In a run with a write monitor, the
// monitor receives every notification and passes on those that the supervisor needs. Neither the
// calls nor the monitor's reports are trusted.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "sandbox/monitor/handler.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/seccomp_reply.h"

namespace jail::sandbox {

/// It works on a thread of its own. A system call fails with EINTR if a signal arrives before its
/// notification has been received, so notifications cannot wait for a busy event loop.
class SeccompListener {
 public:
  /// Runs on the listener's thread. Returns 0 to let the call go on, or else its errno.
  using Observer = std::function<int(const Notification&)>;
  /// An observer returns this to leave the call waiting, and answers it later through reply_to().
  /// Later observers do not see it. It is not for calls that the write monitor makes.
  static constexpr int kHeld = -1;
  /// Destroying it unsubscribes. It must be destroyed before the SeccompListener.
  using Subscription = std::shared_ptr<void>;

  /// `listener`, `monitor` and `decider` may each be empty. `on_failure` is called on the
  /// listener's thread if that thread fails; the command's calls then wait until the run is ended.
  SeccompListener(sys::Fd listener, sys::Fd monitor, Decider decider,
                  std::function<void(const sys::Error&)> on_failure);
  ~SeccompListener();

  bool is_live() const { return static_cast<bool>(listener_); }
  /// Every observer sees every notified call.
  [[nodiscard]] Subscription subscribe(Observer observer);
  /// Any thread may use the result.
  Reply reply_to(const Notification& call) const { return {listener_.get(), call.id()}; }

  /// Without a handler, every write to the host's folders fails.
  [[nodiscard]] Subscription handle_writes(monitor::WriteHandler& handler,
                                           const sys::Strings& folders);
  /// Call this before another folder of the host's is mounted writable.
  void add_folder(const std::string& path);
  /// Any thread may call this, also from within the handler.
  void set_interest(const monitor::Interest& interest) const;
  /// Has the write monitor, if there is one, announce the command's writes from now on.
  void announce_writes(monitor::Announcer announcer) const;
  /// Calls `work` while the handler is not in use, and then asks it for its next_wait().
  void between_writes(const std::function<void()>& work);
  /// Once the jail has ended: handles the monitor's last reports, and stops the thread.
  void finish();

 private:
  void serve();
  void take_notification();
  /// False once the write monitor has ended.
  bool take_report();
  void answer(const Notification& call);
  int observe(const Notification& call);
  void handle(const monitor::ObservedCall& call);
  void handle(const monitor::Question& question);
  void handle(const monitor::Result& result);
  void require_watched(const monitor::Write& write) const;

  sys::Fd listener_;
  monitor::Channel monitor_;
  Decider decider_;
  std::function<void(const sys::Error&)> on_failure_;
  sys::Fd wake_up_;
  std::mutex mutex_;
  bool is_stopping_ = false;
  std::list<Observer> observers_;
  monitor::WriteHandler* handler_ = nullptr;
  sys::Strings folders_;
  std::string unrecorded_;  ///< The folder of the last monitor::Unrecorded.
  bool may_pause_ = false;  ///< See monitor::Doorbell.
  std::thread thread_;
};

}  // namespace jail::sandbox
