#include "features/ssh/agent.h"

#include <sys/socket.h>

#include <algorithm>

#include "sys/unix_socket.h"

namespace jail::ssh {
namespace {

constexpr size_t kMaxAgentRefusals = 8;

}  // namespace

sys::Fd connect_to_agent(const std::string& path) {
  sys::Fd socket = net::host_socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sys::check(sys::connect_unix(socket.get(), path), "reach the ssh agent at", path);
  return socket;
}

Agent::Agent(net::Egress& egress, sys::Fd listener, std::string host_agent, Rules rules)
    : host_agent_(std::move(host_agent)),
      rules_(std::move(rules)),
      service_(egress.add_service(kExtensionName, *this)),
      socket_(egress.serve_feature(kExtensionName, std::move(listener))) {}

net::protocol::FeatureAnswer Agent::answer(const net::ProxyConnection& connection,
                                           std::string question) {
  if (connection.target) ipc::throw_malformed("it names no client of the ssh agent");
  const auto asked = ipc::decode<AgentQuestion>({std::move(question)});
  if (const auto* refusal = std::get_if<AgentRefusal>(&asked)) {
    note({net::sanitize(refusal->what), net::sanitize(refusal->fix)});
    return {};
  }
  if (!connected_.insert(connection.id).second) ipc::throw_malformed("it asks for the agent twice");
  return {.descriptor = connect_to_agent(host_agent_)};
}

void Agent::note(const AgentRefusal& refusal) {
  const auto same = [&](const AgentRefusal& earlier) { return earlier.what == refusal.what; };
  if (refusals_.size() < kMaxAgentRefusals && std::ranges::none_of(refusals_, same)) {
    refusals_.push_back(refusal);
  }
}

}  // namespace jail::ssh
