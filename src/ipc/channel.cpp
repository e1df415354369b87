#include "ipc/channel.h"

#include <poll.h>

#include <algorithm>
#include <climits>

namespace jail::ipc::detail {
namespace {

/// Repeats `attempt` whenever the socket is ready for `events`, until it no longer would block.
template <class Attempt>
bool transfer_blocking(int socket, short events, Timeout timeout, Attempt attempt) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = timeout ? Clock::now() + *timeout : Clock::time_point();
  for (;;) {
    const Transfer result = attempt();
    if (result != Transfer::would_block) return result == Transfer::done;
    int wait = -1;
    if (timeout) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (left.count() <= 0) {
        throw sys::Error("one of jail's processes did not answer in time", {}, ETIMEDOUT);
      }
      wait = static_cast<int>(std::min<int64_t>(left.count(), INT_MAX));
    }
    pollfd wanted{socket, events, 0};
    if (::poll(&wanted, 1, wait) < 0 && errno != EINTR) sys::throw_errno("wait for a message");
  }
}

}  // namespace

bool send_blocking(int socket, const Encoded& message, Timeout timeout) {
  return transfer_blocking(socket, POLLOUT, timeout, [&] { return send_packet(socket, message); });
}

std::optional<Received> receive_blocking(int socket, size_t max_size, Timeout timeout) {
  Received message;
  const auto attempt = [&] { return receive_packet(socket, max_size, message); };
  if (!transfer_blocking(socket, POLLIN, timeout, attempt)) return std::nullopt;
  return message;
}

bool has_input(int socket) {
  pollfd wanted{socket, POLLIN, 0};
  return ::poll(&wanted, 1, 0) > 0;
}

}  // namespace jail::ipc::detail
