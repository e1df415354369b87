// How the audit log hears of network events, in the supervisor. Methods and paths are not trusted.
#pragma once

#include <string>

#include "policy/host.h"

namespace jail::net {

/// Is told of everything that the command does on the network. No text holds a secret or a URL's
/// query. `rule` is the profile line that allows the event, or the reason for refusing it.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Each outbound connection, and each later refusal on it. The port is 0 for a refused lookup.
  virtual void connection(const policy::Endpoint& target, bool allowed,
                          const std::string& rule) = 0;
  /// Each request to a host that has a credential or a rule.
  virtual void request(const policy::Endpoint& target, const std::string& method,
                       const std::string& path, bool allowed, const std::string& rule) = 0;
  /// A placeholder that was sent without being replaced.
  virtual void placeholder(const policy::Endpoint& target, const std::string& credential,
                           const std::string& reason) = 0;
};

}  // namespace jail::net
