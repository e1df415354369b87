#include "features/credentials/key_rules.h"

#include "features/agent_settings/settings.h"
#include "features/credentials/gateways.h"
#include "policy/entries.h"
#include "policy/list_keys.h"
#include "sys/hash.h"

namespace jail::credentials {
namespace {

constexpr size_t kFingerprintSize = 32;

constexpr policy::Key kKeyRuleKeys[] = {
    {
        .path = "network.own_keys_only",
        .type = &policy::types::kListOf<policy::types::kHost>,
        .description = "Hosts that take only your own credentials. A request with any other key, "
                       "token or cookie is refused, since it could send your files to someone "
                       "else's account. The gateways in `network.base_urls` are treated the same. "
                       "An entry without a port covers every port.",
        .tightens = policy::always,
        .bound = policy::kKeptChoice,
        .merge = policy::add_to<&KeyRules::own_keys_only, policy::host_pattern>,
    },
    {
        .path = kAcceptKeys,
        .type = &policy::types::kListOf<policy::types::kText>,
        .description = "Further keys that those hosts may be sent, such as one that you typed "
                       "inside the jail. Each is named by the fingerprint in jail's refusal, or by "
                       "its SHA-256.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&KeyRules::accept_keys, parse_fingerprint>,
    },
    {
        .path = kAcceptLogins,
        .type = &policy::types::kListOf<policy::types::kHost>,
        .description = "Hosts at which the command may log in to any account, without a question.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&KeyRules::accept_logins, policy::host_pattern>,
    },
    {
        .path = "network.accept_any_key",
        .type = &policy::types::kListOf<policy::types::kHost>,
        .description = "Hosts that are exempt from `network.own_keys_only`.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&KeyRules::accept_any_key, policy::host_pattern>,
    },
    {
        .path = "network.login_commands",
        .type = &policy::types::kListOf<policy::types::kText>,
        .description = "The command's subcommands that log in, each as words with spaces between. "
                       "If you start jail with one, that run may log in without a question.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&KeyRules::login_commands, policy::text>,
    },
};

}  // namespace

std::string fingerprint_of(std::string_view key) {
  return sys::sha256_hex(key).substr(0, kFingerprintSize);
}

std::string parse_fingerprint(const policy::Value& value) {
  const std::string text = sys::lower(sys::trim(value.string()));
  if ((text.size() != kFingerprintSize && text.size() != 2 * kFingerprintSize) ||
      text.find_first_not_of("0123456789abcdef") != std::string::npos) {
    value.origin.fail("that is not a key's fingerprint",
                      "give the 32 digits from jail's refusal, or: printf %s \"$KEY\" | sha256sum");
  }
  return text.substr(0, kFingerprintSize);
}

policy::List<std::string> model_gateways(const plan::PartialPlan& plan) {
  const auto& settings = plan.settings<agent_settings::AgentSettings>().base_urls;
  return gateways_in(policy::without_origins(settings), plan.paths, plan.request.argv);
}

policy::List<policy::HostPattern> own_key_hosts(const plan::PartialPlan& plan) {
  policy::List<policy::HostPattern> hosts = plan.settings<KeyRules>().own_keys_only;
  for (const auto& [url, origin] : model_gateways(plan)) {
    if (const auto endpoint = gateway_endpoint(url))
      hosts.push_back({policy::HostPattern(*endpoint), origin});
  }
  return hosts;
}

std::span<const policy::Key> key_rule_keys() { return kKeyRuleKeys; }

std::span<const policy::Option> key_rule_options() {
  static constexpr policy::Option kTable[] = {
      {"--accept-key", "FINGERPRINT", kAcceptKeys, "Accept an API key that was typed inside"},
      {"--accept-login", "HOST", kAcceptLogins, "Let the command log in at a host"},
  };
  return kTable;
}

}  // namespace jail::credentials
