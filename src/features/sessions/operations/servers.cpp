#include "features/sessions/operations/servers.h"

#include <algorithm>

#include "net/listening_ports.h"
#include "sys/format.h"

namespace jail::sessions {
namespace {

/// True if the listener on that port is jail's own, and leads out of the jail.
bool leads_out(const policy::Network& network, uint16_t port) {
  const auto is_allowed = [&](const char* host) {
    return network.decide({*policy::Host::parse(host), port}).allowed();
  };
  const auto names_localhost = [](const auto& pattern) {
    const auto host = pattern.value.exact_host();
    return host && host->text() == "localhost";
  };
  return port == policy::kProxyPort || port == policy::kResolverPort || is_allowed("127.0.0.1") ||
         is_allowed("::1") ||
         (is_allowed("localhost") && std::ranges::any_of(network.allow, names_localhost));
}

}  // namespace

std::vector<Server> servers_of(const supervisor::RunContext& context) {
  constexpr size_t kMaxServers = 256;
  std::vector<Server> servers;
  if (!context.plan.backend->can().own_network) return servers;
  const policy::Network& network = context.current_plan->total.network;
  for (const uint16_t port : net::listening_ports(context.jail.pid())) {
    if (leads_out(network, port)) continue;
    Server& server = servers.emplace_back(Server{port});
    for (const auto& [published, origin] : network.publish) {
      if (published.jail_port == port) server.host_port = published.host_port;
    }
    if (servers.size() == kMaxServers) break;
  }
  return servers;
}

std::string publishing(uint16_t port) {
  return port < 1024 ? sys::format("{}:{}", 8000 + port, port) : std::to_string(port);
}

}  // namespace jail::sessions
