// Forwards an OAuth callback port from the user's machine into the jail, for a limited time. It
// runs in the supervisor. The command chooses the port, so that is not trusted.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "sys/loop.h"

namespace jail::login {

/// Whether a TCP socket listens on `port` in the network namespace of process `pid`.
bool has_listener(pid_t pid, uint16_t port);

/// The one port on the user's machine that a login may hold. It is released as soon as the server
/// in the jail has gone, and in any case after a time limit.
class CallbackPort {
 public:
  using Duration = std::chrono::milliseconds;

  struct Bounds {
    Duration one_login = std::chrono::minutes(10);
    Duration all_logins = std::chrono::minutes(30);
  };

  struct Actions {
    std::function<void(uint16_t)> publish;
    std::function<void(uint16_t)> unpublish;
    std::function<bool(uint16_t)> is_served;
  };

  CallbackPort(sys::Loop& loop, Actions actions, Bounds bounds);

  /// Forwards `port` in place of the last login's. Throws sys::Error.
  void open(uint16_t port);
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  void watch();
  Duration held() const;

  Actions actions_;
  Bounds left_;
  sys::Timer timer_;
  std::optional<uint16_t> port_;
  Clock::time_point opened_;
};

}  // namespace jail::login
