#include "features/remote/home/published_ports.h"

#include <fcntl.h>

#include "features/remote/away/borrower.h"
#include "net/listener.h"
#include "net/local_peer.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::remote {

void PublishedPorts::accept_clients(const std::shared_ptr<sys::Fd>& listener, uint16_t jail_port) {
  for (;;) {
    sys::Fd accepted(::accept4(listener->get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted && errno == EINVAL) return;  // It has been shut down.
    if (!accepted) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      continue;
    }
    std::thread([this, jail_port, client = std::move(accepted)] {
      try {
        if (net::other_user_at(client.get(), /*is_server=*/false)) return;
        const RemoteControl::Reply reply =
            control_.call(kDialMethod, {{"port", jail_port}}, Json::object());
        relay(client.get(), client.get(), reply.channel.get());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the client sees the close.
      }
    }).detach();
  }
}

void PublishedPorts::open(policy::PublishedPort port) {
  const std::lock_guard lock(mutex_);
  const auto earlier = opened_.find(port.host_port);
  if (earlier != opened_.end() && earlier->second.jail_port == port.jail_port) return;
  Opened opened{port.jail_port};
  for (const auto& address : {net::Address::loopback4(), net::Address::loopback6()}) {
    try {
      opened.listeners.push_back(
          std::make_shared<sys::Fd>(net::listen_on(net::host_socket, address, port.host_port)));
    } catch (const sys::Error& error) {
      // IPv6 may be off. But if another program has the port there, "localhost" could reach it.
      if (!opened.listeners.empty() && error.code() != EADDRINUSE) continue;
      throw sys::Error(
          sys::format("cannot publish on the host's port {}: {}", port.host_port,
                      sys::describe_errno(error.code())),
          sys::format("choose another host port: --publish HOSTPORT:{}", port.jail_port));
    }
  }
  const sys::AllSignalsBlocked blocked;
  for (const auto& listener : opened.listeners) {
    ::fcntl(listener->get(), F_SETFL, 0);
    std::thread(&PublishedPorts::accept_clients, this, listener, port.jail_port).detach();
  }
  opened_[port.host_port] = std::move(opened);
}

void PublishedPorts::grant(policy::PublishedPort port) {
  const std::string ports = sys::format("{}:{}", port.host_port, port.jail_port);
  policy::check_grant(plan_.policy, policy::option_item("network.publish", "jail publish", ports));
  control_.call(kMayPublishMethod, {{"ports", ports}}, Json::object());
  open(port);
}

void PublishedPorts::close(uint16_t host_port) {
  const std::lock_guard lock(mutex_);
  const auto entry = opened_.extract(host_port);
  if (!entry) {
    throw sys::Error(sys::format("the host's port {} does not lead to this session", host_port),
                     "see: jail sessions");
  }
  for (const auto& listener : entry.mapped().listeners) ::shutdown(listener->get(), SHUT_RDWR);
}

std::vector<policy::PublishedPort> PublishedPorts::list() {
  const std::lock_guard lock(mutex_);
  std::vector<policy::PublishedPort> ports;
  for (const auto& [host_port, opened] : opened_) ports.push_back({host_port, opened.jail_port});
  return ports;
}

}  // namespace jail::remote
