// The merged [network] table, and the decision whether a connection or an HTTP request is allowed.
// The supervisor and the proxy use this. The rules are trusted; the targets and requests come from
// the command and are not.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "policy/host.h"
#include "policy/origin.h"
#include "policy/request.h"

namespace jail::policy {

/// Where the proxy and the resolver listen inside every jail. The port is above the kernel's
/// ephemeral range and is no well-known service's, so the command is unlikely to need it.
constexpr const char* kProxySocket = "/run/jail/proxy.sock";
constexpr uint16_t kProxyPort = 61080;
constexpr const char* kResolverAddress = "127.0.0.1";
constexpr uint16_t kResolverPort = 53;

struct PublishedPort {
  uint16_t host_port;  ///< On the loopback interface of the user's machine.
  uint16_t jail_port;
};

/// Refuses the network hosts that match `refused` and not `except`, even if they are allowed. The
/// entries are shell patterns for "host" or "host:port".
struct HostFilter {
  std::vector<std::string> refused;
  std::vector<std::string> except;

  bool refuses(const Endpoint& target) const;
};

struct Verdict {
  enum class Reason { allowed, offline, denied, unlisted };

  Reason reason;
  const Origin* origin = nullptr;  ///< The setting that decided; null when unlisted.

  bool allowed() const { return reason == Reason::allowed; }
};

/// The [network] table, merged over all layers.
struct Network {
  Sourced<bool> offline;
  List<HostPattern> allow;          ///< Without a port: 80 and 443.
  List<HostPattern> deny;           ///< Without a port: every port, as in the next two.
  List<HostPattern> allow_private;  ///< May resolve to private addresses; grants nothing else.
  List<HostPattern> quiet;          ///< Refusals of these are left out of the summary at exit.
  List<uint16_t> host_ports;  ///< Loopback ports of the user's machine that the command may reach.
  List<PublishedPort> publish;
  List<Scope> rules;          ///< A host with rules accepts only the requests that match one.
  List<HostFilter> filters;   ///< The domain lists of an agent's own sandbox.
  List<HostPattern> checked;  ///< Hosts with a feature's own rules, so only HTTP may reach them.

  /// `offline` beats `deny` and `filters`, which beat `allow` and `host_ports`.
  Verdict decide(const Endpoint& target) const;
  /// Every port on which decide() allows `host`.
  std::vector<uint16_t> allowed_ports(const Host& host) const;
  /// True under `allow_private`, and for what was granted as an address or as a host port.
  bool may_be_private(const Endpoint& target) const;
  bool is_host_port(const Endpoint& target) const;
  bool has_rules(const Endpoint& target) const;
  /// True if it has rules, or is listed in `checked`.
  bool is_checked(const Endpoint& target) const;
  /// The line of a rule that matches, or null. Where both the org policy and the user have rules
  /// for `target`, one of each has to match.
  const Origin* rule_for(const Endpoint& target, const Request& request) const;
  /// Whether the rules for requests let this one through. decide() must allow `target` too.
  bool admits(const Endpoint& target, const Request& request) const;
  bool is_quiet(const Host& host, std::optional<uint16_t> port) const;
  /// The ports, in order, on which jail may listen inside for an allowed host or a host port. A
  /// server inside may then be unable to bind all addresses on them.
  std::vector<uint16_t> clashing_ports() const;
};

}  // namespace jail::policy
