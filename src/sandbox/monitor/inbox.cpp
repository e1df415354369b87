#include "sandbox/monitor/inbox.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <utility>

#include "ipc/packet.h"

namespace jail::sandbox::monitor {

std::optional<Verdict> Inbox::take_order() {
  std::optional<Order> order = supervisor_.receive();
  if (!order) ::_exit(0);
  std::optional<Verdict> verdict;
  std::visit(ipc::Overloaded{[&](Verdict& answer) { verdict = std::move(answer); },
                             [&](Interest& interest) { areas_.set(interest); },
                             [&](Doorbell& bell) { doorbell_ = std::move(bell.event); },
                             [&](Announcer& announcer) { announcer_ = std::move(announcer); },
                             [&](auto& folder) { areas_.add(folder); }},
             *order);
  return verdict;
}

bool Inbox::await_supervisor(short events) const {
  pollfd channel{supervisor_.fd(), events, 0};
  if (::poll(&channel, 1, -1) > 0 && (channel.revents & POLLHUP) != 0) ::_exit(0);
  return channel.revents != 0;
}

void Inbox::catch_up() {
  while (supervisor_.has_input()) take_order();
}

void Inbox::tell(const Report& report) {
  const ipc::Encoded message = ipc::encode(report);
  while (ipc::send_packet(supervisor_.fd(), message) != ipc::Transfer::done) {
    if (await_supervisor(POLLIN | POLLOUT)) catch_up();
  }
  const auto* result = std::get_if<Result>(&report);
  const bool can_wait = result != nullptr && !result->was_asked;
  if (std::exchange(may_pause_, can_wait) && !can_wait) ::eventfd_write(doorbell_.get(), 1);
}

Verdict Inbox::ask(const Report& report) {
  tell(report);
  for (;;) {
    if (!await_supervisor(POLLIN)) continue;
    if (std::optional<Verdict> verdict = take_order()) return std::move(*verdict);
  }
}

}  // namespace jail::sandbox::monitor
