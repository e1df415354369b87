#include "features/credentials/key_ring.h"

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/audit/redactor.h"
#include "features/credentials/settings.h"
#include "features/secret_files/masked_copy.h"
#include "sys/codec.h"

namespace jail::credentials {
namespace {

constexpr size_t kMaxIssuedKeys = 65536;

bool is_login_command(const plan::Plan& plan) {
  sys::Strings words(plan.request.argv.begin() + 1, plan.request.argv.end());
  const auto options =
      std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  words.erase(options, words.end());
  return std::ranges::any_of(plan.settings<KeyRules>().login_commands, [&](const auto& command) {
    return !words.empty() && sys::split(command.value, ' ') == words;
  });
}

/// Whether the variable's value is made of parts that may be keys. A prompt, say, is not, and may
/// quote a stranger's key.
bool holds_keys_among_other_text(const std::string& name) {
  const std::string lower = sys::lower(name);
  return audit::names_a_secret(name) || lower.find("header") != std::string::npos ||
         lower.ends_with("_url") || lower.ends_with("auth") || lower.ends_with("cookie");
}

}  // namespace

KeyRing::KeyRing(const plan::Plan& plan) {
  const KeyRules& rules = plan.settings<KeyRules>();
  hosts_.hosts = policy::without_origins(plan.found<Broker>().own_key_hosts);
  hosts_.spared = policy::without_origins(rules.accept_any_key);
  login_hosts_.hosts = policy::without_origins(rules.accept_logins);
  if (is_login_command(plan)) accept_logins(policy::HostPattern::parse("*"));
  for (const auto& fingerprint : rules.accept_keys) accept_key(fingerprint.value);
  for (const auto& [variable, origin] : plan.spec.environment) {
    add_own(variable.value);
    if (holds_keys_among_other_text(variable.name)) add_own_within(variable.value);
  }
  for (const auto& [name, value] : plan.user.environment) {
    if (audit::names_a_secret(name)) add_own(value);
  }
  for (const auto& url : model_gateways(plan)) add_own_within(url.value);
  for (const auto& key : plan.found<agent_settings::ArrivedKeys>().values) add_own(key);
  if (!hosts_.hosts.empty()) {
    for (const auto& shown : secret_files::masked_values(plan, /*shown=*/true))
      add_own(shown.value);
  }
  add_from_options(plan.request.argv);
}

void KeyRing::add_own(std::string_view key) { own_.insert(fingerprint_of(sys::trim(key))); }

void KeyRing::add_own_within(std::string_view text) {
  // A key may end in "=", so the text is cut once at that sign and once not.
  for (const std::string_view separators : {" \t\r\n,;\"'", " \t\r\n,;\"':=&?@/"}) {
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find_first_of(separators, start), text.size());
      const std::string_view word = text.substr(start, end - start);
      for (const std::string_view key : {word, word.substr(word.find_first_of("=:") + 1)}) {
        add_own(key);
        add_own(sys::percent_decode(key));
      }
    }
  }
}

/// As in "--api-key KEY", "--api-key=KEY" and "--api-key provider=KEY".
void KeyRing::add_from_options(const sys::Strings& argv) {
  for (size_t i = 1; i < argv.size(); ++i) {
    const size_t equals = argv[i].find('=');
    const std::string option = argv[i].substr(0, equals);
    if (!option.starts_with("--") || !audit::names_a_secret(option) ||
        option.find_first_of(" \t\n") != std::string::npos)
      continue;
    if (equals != std::string::npos) {
      add_own_within(argv[i].substr(equals + 1));
    } else if (i + 1 < argv.size() && argv[i + 1].find_first_of(" \t\n") == std::string::npos) {
      add_own_within(argv[i + 1]);
    }
  }
}

void KeyRing::accept(const policy::Endpoint& target, const PresentedKey& key) {
  if (key.logs_in) {
    login_codes_[target.str()].insert(key.fingerprint);
  } else {
    accept_key(key.fingerprint);
  }
}

/// The hosts that one entry of a profile covers count as one service.
std::string KeyRing::service_at(const policy::Endpoint& target) const {
  for (const policy::HostPattern& pattern : hosts_.hosts) {
    if (!pattern.is_any() && policy::Scope{.hosts = {pattern}}.covers(target)) return pattern.str();
  }
  return target.str();
}

bool KeyRing::accepts(const policy::Endpoint& target, const PresentedKey& key) const {
  if (policy::Scope{.hosts = hosts_.spared}.covers(target)) return true;
  if (!key.logs_in) {
    return own_.contains(key.fingerprint) || issued_.contains({"", key.fingerprint}) ||
           issued_.contains({service_at(target), key.fingerprint});
  }
  const auto codes = login_codes_.find(target.str());
  return login_hosts_.covers(target) ||
         (codes != login_codes_.end() && codes->second.contains(key.fingerprint));
}

bool KeyRing::expects_login(const policy::Endpoint& target) const {
  return login_codes_.contains(target.str()) || accepts(target, {.logs_in = true});
}

KeyVerdict KeyRing::judge(const policy::Endpoint& target,
                          const std::vector<PresentedKey>& keys) const {
  for (uint32_t index = 0; index < keys.size(); ++index) {
    if (accepts(target, keys[index])) continue;
    return {.stranger = index, .asking = asker_ && asker_(target, keys[index])};
  }
  return {};
}

void KeyRing::add_issued(const policy::Endpoint& issuer, const NoteIssued& issued) {
  const std::string service = issued.by_login ? "" : service_at(issuer);
  for (const std::string& fingerprint : issued.fingerprints) {
    if (issued_.size() >= kMaxIssuedKeys) issued_.erase(issued_.begin());
    issued_.emplace(service, fingerprint);
  }
}

}  // namespace jail::credentials
