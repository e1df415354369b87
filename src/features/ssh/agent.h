// The supervisor's half of the jail's ssh agent. It hands each client to the proxy process,
// connects to the user's agent for it, and keeps the refusals. It parses nothing of the agent's
// protocol, and does not trust the proxy's questions.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "features/ssh/agent_protocol.h"
#include "net/egress.h"
#include "net/proxy_service.h"

namespace jail::ssh {

/// A connection to the agent that listens at `path`. Throws sys::Error.
sys::Fd connect_to_agent(const std::string& path);

class Agent final : public net::ProxyService {
 public:
  Agent(net::Egress& egress, sys::Fd listener, std::string host_agent, Rules rules);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  /// The first few, each once.
  const std::vector<AgentRefusal>& refusals() const { return refusals_; }

  std::string settings() const override { return ipc::encode(rules_).bytes; }
  net::protocol::FeatureAnswer answer(const net::ProxyConnection& connection,
                                      std::string question) override;
  void forget(net::protocol::ConnectionId connection) override { connected_.erase(connection); }

 private:
  void note(const AgentRefusal& refusal);

  std::string host_agent_;
  Rules rules_;
  std::vector<AgentRefusal> refusals_;
  std::set<net::protocol::ConnectionId> connected_;
  net::Opening service_;
  net::Opening socket_;
};

}  // namespace jail::ssh
