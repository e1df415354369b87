#include "sandbox/monitor/inbox.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <array>

#include "ipc/packet.h"

namespace jail::sandbox::monitor {

bool Inbox::wait(short events) {
  std::array<pollfd, 2> inputs = {{{listener_, POLLIN, 0}, {supervisor_.fd(), events, 0}}};
  if (::poll(inputs.data(), inputs.size(), -1) < 0) return false;
  seccomp_notif notice{};
  if ((inputs[0].revents & POLLIN) != 0 &&
      ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0)
    queue_.push_back(notice);
  if (((inputs[0].revents | inputs[1].revents) & POLLHUP) != 0) ::_exit(0);
  return inputs[1].revents != 0;
}

std::optional<Verdict> Inbox::take_order() {
  std::optional<Order> order = supervisor_.receive();
  if (!order) ::_exit(0);
  std::optional<Verdict> verdict;
  std::visit(ipc::Overloaded{[&](Verdict& answer) { verdict = std::move(answer); },
                             [&](Interest& interest) { areas_.set(interest); },
                             [&](auto& folder) { areas_.add(folder); }},
             *order);
  return verdict;
}

seccomp_notif Inbox::next_call() {
  while (queue_.empty()) {
    if (wait(POLLIN)) take_order();
  }
  const seccomp_notif notice = queue_.front();
  queue_.pop_front();
  return notice;
}

void Inbox::catch_up() {
  while (supervisor_.has_input()) take_order();
}

void Inbox::tell(const Report& report) {
  const ipc::Encoded message = ipc::encode(report);
  while (ipc::send_packet(supervisor_.fd(), message) != ipc::Transfer::done) {
    if (wait(POLLIN | POLLOUT)) catch_up();
  }
}

Verdict Inbox::ask(const Report& report) {
  tell(report);
  for (;;) {
    if (!wait(POLLIN)) continue;
    if (std::optional<Verdict> verdict = take_order()) return std::move(*verdict);
  }
}

}  // namespace jail::sandbox::monitor
