// The core's profile keys under `network`. The supervisor runs their functions on values that may
// come from an untrusted project.
#include "policy/entries.h"
#include "policy/key_table.h"

namespace jail::policy {
namespace {

using In = const Value&;

void go_offline(In value, Policy& policy) {
  // Being offline beats an allow in any layer, so a later `false` does not undo it.
  if (value.boolean()) put(policy.rules.network.offline, value, flag);
}

constexpr Bound kHosts{.match = Bound::Match::host, .kept_if_built_in = true};
constexpr Bound kWebHosts{
    .match = Bound::Match::host, .kept_if_built_in = true, .ports = {80, 443}};
constexpr Bound kPublishedPorts{.match = Bound::Match::published, .kept_if_built_in = true};

constexpr ValueType kPublishedPortType{.syntax = R"(_port_ or "_hostport_:_port_")",
                                       .schema = types::kPort.schema};

constexpr Key kNetworkKeys[] = {
    {
        .path = "network.offline",
        .type = &types::kBoolean,
        .description = "Refuse every connection out of the jail, even to `network.host_ports`. A "
                       "later false does not undo it.",
        .tightens = always,
        .bound = kChecked,
        .merge = go_offline,
    },
    {
        .path = "network.allow",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts that the command may connect to. An entry without a port allows "
                       "ports 80 and 443.",
        .tightens = never,
        .bound = kWebHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.allow, v, host_pattern); },
    },
    {
        .path = "network.deny",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts that are refused, even if another entry allows them. An entry "
                       "without a port denies every port.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { add(p.rules.network.deny, v, host_pattern); },
    },
    {
        .path = "network.allow_private",
        .type = &types::kListOf<types::kHost>,
        .description = "Names that may resolve to private or loopback addresses. This key allows "
                       "no connection by itself.",
        .tightens = never,
        .bound = kHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.allow_private, v, host_pattern); },
    },
    {
        .path = "network.quiet",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts whose refused connections are left out of the summary at exit.",
        .tightens = never,
        .bound = kHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.quiet, v, host_pattern); },
    },
    {
        .path = "network.publish",
        .type = &types::kListOf<kPublishedPortType>,
        .description = "Ports inside the jail that appear on the loopback interface of your "
                       "machine. \"HOSTPORT:PORT\" publishes PORT under another number.",
        .tightens = never,
        .bound = kPublishedPorts,
        .merge = [](In v, Policy& p) { add(p.rules.network.publish, v, published_port); },
    },
    {
        .path = "network.host_ports",
        .type = &types::kListOf<types::kPort>,
        .description = "Loopback ports of your machine that appear on localhost inside the jail.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.network.host_ports, v, port); },
    },
};

}  // namespace

std::span<const Key> network_keys() { return kNetworkKeys; }

}  // namespace jail::policy
