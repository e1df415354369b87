#include "features/credentials/settings.h"

#include "features/credentials/entries.h"
#include "policy/entries.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::credentials {
namespace {

using In = const policy::Value&;

void add_credential(In value, policy::Policy& policy) {
  Broker& broker = policy.sections.edit<Broker>();
  broker.credentials.push_back({credential(value, broker), value.origin});
}

void add_login(In value, policy::Policy& policy) {
  Broker& broker = policy.sections.edit<Broker>();
  broker.logins.push_back({oauth_login(value, broker), value.origin});
}

// Rules add up, so one more can widen what a host takes.
// clang-format off
constexpr policy::Key kKeys[] = {
    {"credential", policy::Shape::list, policy::never, policy::kKept,
     add_credential},
    {"oauth", policy::Shape::list, policy::never, policy::kKept,
     add_login},
    {"network.rule", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.rules.network.rules, v, request_rule); }},
    {"network.ca_variables", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Broker>().ca_variables, v, policy::variable_name); }},
    {"env.expose", policy::Shape::list, policy::never, policy::kKeptName,
     [](In v, policy::Policy& p) { add(p.sections.edit<Broker>().expose, v, policy::variable_name); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

std::vector<policy::Scope> Usage::scopes() const {
  std::vector<policy::Scope> all;
  if (!scope.hosts.empty()) all.push_back(scope);
  for (const auto& url : gateways) {
    try {
      policy::Endpoint endpoint = policy::parse_url_endpoint(url.value);
      if (endpoint.host.text() == "0.0.0.0")
        endpoint = policy::parse_url_endpoint(sys::format("http://localhost:{}", endpoint.port));
      policy::Scope& gateway = all.emplace_back(scope);
      gateway.hosts = {policy::HostPattern(endpoint)};
      if (!gateway_paths.empty()) gateway.paths = gateway_paths;
    } catch (const sys::Error&) {
      continue;  // It names no host, so it is allowed none either.
    }
  }
  return all;
}

// It depends on the name alone, so it is the same in every run and says nothing of the secret.
std::string placeholder_mark(const std::string& name) {
  return "jailplaceholder" + sys::sha256_hex(name).substr(0, 24);
}

}  // namespace jail::credentials
