#include "sandbox/monitor/receivers.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include <thread>

#include "sys/error.h"

namespace jail::sandbox::monitor {

Receivers::Receivers(int listener, int supervisor, Handler handler)
    : handler_(std::move(handler)),
      epoll_(sys::own(::epoll_create1(EPOLL_CLOEXEC), "make an epoll instance")) {
  // Edge-triggered, as the order stays unread for as long as another thread is busy.
  epoll_event event{.events = EPOLLIN | EPOLLET};
  sys::check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, supervisor, &event), "wait for orders");
  for (int count = 0; count < 2; ++count)
    std::thread([this, listener] { receive_calls(listener); }).detach();
}

void Receivers::await_orders() {
  for (epoll_event event{};;) {
    if (::epoll_wait(epoll_.get(), &event, 1, -1) > 0) submit(std::nullopt);
  }
}

void Receivers::receive_calls(int listener) {
  for (pollfd state{listener, 0, 0};;) {
    seccomp_notif notice{};
    if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
      submit(notice);
    } else if (::poll(&state, 1, 0) > 0) {
      ::_exit(0);
    }
  }
}

void Receivers::submit(const std::optional<seccomp_notif>& input) try {
  std::unique_lock lock(mutex_);
  queue_.push_back(input);
  if (is_handling_) return;
  is_handling_ = true;
  while (!queue_.empty()) {
    const std::optional<seccomp_notif> next = queue_.front();
    queue_.pop_front();
    lock.unlock();
    handler_(next);
    lock.lock();
  }
  is_handling_ = false;
} catch (const std::exception&) {
  ::_exit(1);  // Init then ends the run.
}

}  // namespace jail::sandbox::monitor
