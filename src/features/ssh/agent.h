#pragma once

#include <string>
#include <vector>

#include "features/ssh/agent_filter.h"
#include "net/listener.h"

namespace jail::ssh {

/// A connection to the agent that listens at `path`. Throws sys::Error.
sys::Fd connect_to_agent(const std::string& path);

/// Stands in for the host's ssh-agent, and passes on only what the Filter allows.
class Agent {
 public:
  Agent(sys::Loop& loop, sys::Fd listener, std::string host_agent, Rules rules);

  /// The first few, each once.
  const std::vector<Ruling>& refusals() const { return refusals_; }

 private:
  sys::Task<> serve(sys::Fd connection);
  sys::Task<std::string> ask_host(net::SocketPtr& host, const std::string& request);
  void note(const Ruling& ruling);

  sys::Loop& loop_;
  std::string host_agent_;
  Rules rules_;
  std::vector<Ruling> refusals_;
  sys::TaskGroup connections_;
  net::Listener listener_;
};

}  // namespace jail::ssh
