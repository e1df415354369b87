#include "features/login/callback_port.h"

#include <algorithm>

#include "net/listening_ports.h"
#include "sys/error.h"

namespace jail::login {
namespace {

constexpr std::chrono::milliseconds kLookEvery{250};

}  // namespace

bool has_listener(pid_t pid, uint16_t port) { return net::listening_ports(pid).contains(port); }

CallbackPort::CallbackPort(sys::Loop& loop, Actions actions, Bounds bounds)
    : actions_(std::move(actions)), left_(bounds), timer_(loop) {}

void CallbackPort::open(uint16_t port) {
  close();
  if (left_.all_logins <= Duration::zero()) {
    throw sys::Error("this run's logins have held a port of your machine's for too long",
                     "start jail again to log in");
  }
  actions_.publish(port);
  port_ = port;
  opened_ = Clock::now();
  watch();
}

void CallbackPort::close() {
  if (!port_) return;
  timer_.cancel();
  actions_.unpublish(*port_);
  port_.reset();
  left_.all_logins -= held();
}

void CallbackPort::watch() {
  timer_.start(kLookEvery, [this] {
    const bool in_time = held() < std::min(left_.one_login, left_.all_logins);
    if (in_time && port_ && actions_.is_served(*port_)) return watch();
    close();
  });
}

CallbackPort::Duration CallbackPort::held() const {
  return std::chrono::duration_cast<Duration>(Clock::now() - opened_);
}

}  // namespace jail::login
