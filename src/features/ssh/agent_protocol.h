// What this feature's extension in the proxy process asks of the supervisor, which trusts none of
// it.
#pragma once

#include <variant>

#include "features/ssh/agent_filter.h"
#include "ipc/codec.h"

namespace jail::ssh {

/// The name that links this feature's service in the supervisor to its extension in the proxy.
constexpr const char* kExtensionName = "ssh";

/// Once for each client of the jail's agent socket. The answer is a socket to the user's agent.
struct ConnectToAgent {};
/// What was refused and what would allow it, for the user.
struct AgentRefusal {
  std::string what;
  std::string fix;
};

using AgentQuestion = std::variant<ConnectToAgent, AgentRefusal>;

}  // namespace jail::ssh

template <>
struct jail::ipc::Wire<jail::ssh::KnownHost> {
  static ssh::KnownHost::Keys pack(const ssh::KnownHost& host) { return host.keys(); }
  static ssh::KnownHost unpack(ssh::KnownHost::Keys keys) {
    return ssh::KnownHost(std::move(keys));
  }
};
