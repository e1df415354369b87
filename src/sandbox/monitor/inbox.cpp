#include "sandbox/monitor/inbox.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <array>
#include <thread>

#include "ipc/packet.h"
#include "sys/process.h"

namespace jail::sandbox::monitor {

namespace {

void receive_calls(int listener, const sys::Fd& pipe) {
  for (pollfd state{listener, 0, 0};;) {
    seccomp_notif notice{};
    if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
      if (::write(pipe.get(), &notice, sizeof notice) < 0) return;
    } else if (::poll(&state, 1, 0) > 0) {
      return;  // No process is left that has the filter.
    }
  }
}

}  // namespace

Inbox::Inbox(int listener, Channel::Peer supervisor, Areas& areas)
    : supervisor_(std::move(supervisor)), areas_(areas) {
  sys::Pipe pipe = sys::make_pipe();
  calls_ = std::move(pipe.read);
  std::thread(receive_calls, listener, std::move(pipe.write)).detach();
}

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

seccomp_notif Inbox::next_call() {
  for (;;) {
    std::array<pollfd, 2> inputs = {{{calls_.get(), POLLIN, 0}, {supervisor_.fd(), POLLIN, 0}}};
    ::poll(inputs.data(), inputs.size(), -1);
    if (inputs[1].revents != 0) take_order();
    if (inputs[0].revents == 0) continue;
    seccomp_notif notice{};
    if (::read(calls_.get(), &notice, sizeof notice) != sizeof notice) ::_exit(0);
    return notice;
  }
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
