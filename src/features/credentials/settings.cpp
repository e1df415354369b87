#include "features/credentials/settings.h"

#include "features/credentials/entries.h"
#include "policy/entries.h"
#include "policy/list_keys.h"
#include "sys/error.h"
#include "sys/hash.h"

namespace jail::credentials {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

void add_credential(In value, policy::Policy& policy) {
  Broker& broker = policy.sections.edit<Broker>();
  Credential entry = credential(value, broker);
  auto& list = entry.found_in.empty() ? broker.credentials : broker.searches;
  list.push_back({std::move(entry), value.origin});
}

void add_login(In value, policy::Policy& policy) {
  Broker& broker = policy.sections.edit<Broker>();
  broker.logins.push_back({oauth_login(value, broker), value.origin});
}

// An untrusted project may not add a network.rule, because rules add up: one more can widen what a
// host accepts.
constexpr policy::Key kKeys[] = {
    {
        .path = "credential",
        .type = &types::kListOf<kCredentialType>,
        .description =
            "A secret that stays outside the jail. The command gets a placeholder in an "
            "environment variable. The proxy replaces it with the secret in request headers, over "
            "verified TLS, and only in requests to `hosts`. A credential allows no host by itself.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = add_credential,
    },
    {
        .path = "oauth",
        .type = &types::kListOf<kOauthType>,
        .description = "An OAuth login that a program keeps in a JSON file. The copy inside the "
                       "jail has placeholders, and jail renews the real tokens.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = add_login,
    },
    {
        .path = "network.rule",
        .type = &types::kListOf<kRuleType>,
        .description =
            "A rule for HTTP requests. A host that has rules accepts only the requests that match "
            "one of them. A rule does not allow its host; `network.allow` does that. Paths are "
            "matched without the query, and with . and .. resolved.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(p.rules.network.rules, v, request_rule); },
    },
    {
        .path = "network.ca_variables",
        .type = &types::kListOf<types::kName>,
        .description = "Further environment variables that name a file of certificate authorities.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Broker::ca_variables, policy::variable_name>,
    },
    {
        .path = "env.expose",
        .type = &types::kListOf<types::kName>,
        .description = "Credentials whose real value the command gets, in place of a placeholder.",
        .tightens = policy::never,
        .bound = policy::kKeptName,
        .merge = policy::add_to<&Broker::expose, policy::variable_name>,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

std::optional<policy::Endpoint> gateway_endpoint(const std::string& url) try {
  const policy::Endpoint endpoint = policy::parse_url_endpoint(url);
  if (endpoint.host.text() != "0.0.0.0") return endpoint;
  return policy::parse_authority("localhost", endpoint.port);
} catch (const sys::Error&) {
  return {};
}

std::vector<policy::Scope> Usage::scopes() const {
  std::vector<policy::Scope> all;
  if (!scope.hosts.empty()) all.push_back(scope);
  for (const auto& url : gateways) {
    const auto endpoint = gateway_endpoint(url.value);
    if (!endpoint) continue;
    policy::Scope& gateway = all.emplace_back(scope);
    gateway.hosts = {policy::HostPattern(*endpoint)};
    if (!gateway_paths.empty()) gateway.paths = gateway_paths;
  }
  return all;
}

// It depends on the name alone, so it is the same in every run and says nothing of the secret.
std::string placeholder_mark(const std::string& name) {
  return "jailplaceholder" + sys::sha256_hex(name).substr(0, 24);
}

}  // namespace jail::credentials
