#include "features/login/callback_port.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::login {
namespace {

constexpr std::chrono::milliseconds kLookEvery{250};

}  // namespace

// Connecting would tell too, but some callback servers take only one connection.
bool has_listener(pid_t pid, uint16_t port) {
  constexpr std::string_view kListening = "0A";
  const std::string ending = sys::format(":{:04X}", port);
  for (const char* table : {"tcp", "tcp6"}) {
    const std::string path = sys::format("/proc/{}/net/{}", pid, table);
    const std::unique_ptr<FILE, int (*)(FILE*)> rows(std::fopen(path.c_str(), "re"), std::fclose);
    std::array<char, 256> row{};
    while (rows && std::fgets(row.data(), row.size(), rows.get()) != nullptr) {
      // A row has a number, the local address, the remote address and the state.
      const sys::Strings fields = sys::split(row.data(), ' ');
      if (fields.size() < 4 || fields[0] == "sl") continue;
      if (fields[3] != kListening) break;  // Listeners come first, and the rest may be many.
      if (fields[1].ends_with(ending)) return true;
    }
  }
  return false;
}

CallbackPort::CallbackPort(sys::Loop& loop, Actions actions, Bounds bounds)
    : actions_(std::move(actions)), left_(bounds), timer_(loop) {}

void CallbackPort::open(uint16_t port) {
  close();
  if (left_.all_logins <= Duration::zero()) {
    throw sys::Error("this run's logins have held a port of the host's for too long",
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
