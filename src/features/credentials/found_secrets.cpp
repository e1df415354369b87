#include "features/credentials/found_secrets.h"

#include <fcntl.h>

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/agent_settings/interpolation.h"
#include "features/agent_settings/settings.h"
#include "features/credentials/environment.h"
#include "features/credentials/source.h"
#include "features/references/settings.h"
#include "host/distrust.h"
#include "host/settings.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::credentials {
namespace {

/// The broker sends a secret only over TLS, or to the loopback interface.
bool can_carry_secret(const std::string& url) {
  const auto endpoint = gateway_endpoint(url);
  return endpoint && (sys::lower(url).starts_with("https:") || endpoint->host.is_loopback());
}

/// Where the host and port of `url` end.
size_t end_of_authority(std::string_view url) {
  return std::min(url.find_first_of("/?#", url.find("://") + 3), url.size());
}

/// The pattern for the path of `url` and all beneath it.
std::string paths_beneath(const std::string& url) {
  const size_t start = end_of_authority(url);
  const sys::Strings parts = sys::split(url.substr(start, url.find_first_of("?#") - start), '/');
  std::string pattern;
  // The path may hold a secret too, and a pattern is shown.
  for (const auto& part : parts) pattern += agent_settings::is_plain(part) ? "/" + part : "/*";
  return pattern + "/**";
}

/// Whether a secret in `table` belongs to the URL in `url_table`, which `url_key` has matched. A
/// file of keys has each provider at its top level, under the name that the wildcard stands for.
bool is_same_entry(const std::string& table, const std::string& url_table,
                   const std::string& url_key) {
  if ((table + ".").starts_with(url_table + ".")) return true;
  const size_t star = url_key.find('*');
  if (star == std::string::npos || table.empty() || table.rfind('.') != 0) return false;
  const std::string named = sys::replace_all(url_key, "*", table.substr(1));
  return "." + named.substr(0, named.rfind('.')) == url_table;
}

class FoundSecrets {
 public:
  FoundSecrets(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out)
      : plan_(plan), broker_(broker), out_(out), finder_(plan.policy) {}

  void add_entry(const Credential& entry) {
    for (const auto& setting : entry.found_in) {
      for (const host::SettingValue& found : read(setting)) {
        const std::string parent = found.table.substr(found.table.rfind('.') + 1);
        if (agent_settings::names_variable(parent, found.name, found.value)) {
          add_variable(entry, found, found.value);
          continue;
        }
        if (add_key_files(entry, setting, found)) continue;
        // An entry with hosts is a model provider's, whose variables have entries of their own.
        if (entry.usage.scope.hosts.empty()) {
          agent_settings::interpolate(found.value, [&](const agent_settings::Reference& named) {
            add_variable(entry, found, named.name);
            return std::nullopt;
          });
        }
        auto spans =
            finder_.in_value(found.name, found.value, finder_.place_of(parent, found.name));
        if (entry.are_stored_keys && !found.value.empty()) spans = {{0, found.value.size()}};
        if (spans.empty()) {
          out_.findings.edit<agent_settings::ArrivedKeys>().values.emplace_back(
              agent_settings::without_scheme(found.value));
          continue;
        }
        const Usage usage = usage_for(entry.usage, found.table);
        if (entry.are_stored_keys) {
          allow_hosts(usage, found.origin);
          stored_keys_.push_back(found);
        }
        for (const auto& span : spans) {
          const std::string written(span.in(found.value));
          add(setting, found, usage, written, written);
        }
      }
    }
  }

  /// Gives each stored key its placeholder, however plain it looks, or names it as left out.
  void finish_stored_keys() {
    for (const host::SettingValue& key : stored_keys_) {
      const auto holds_it = [&](const auto& entry) {
        return std::ranges::count(entry.value.from, key.value, &SecretSource::found) != 0;
      };
      const std::string name = (key.table + "." + key.name).substr(1);
      const auto credential = std::ranges::find_if(broker_.credentials, holds_it);
      if (credential != broker_.credentials.end()) {
        out_.secrets.push_back({name, key.value, credential->value.placeholder});
      } else {
        out_.set_up.push_back({{"key", name, "jail knows no HTTPS address for its provider",
                                "set the provider's base URL in the agent's settings"},
                               key.origin});
      }
    }
  }

  /// Brokers the password in a base URL, which clients send in a Basic header.
  void add_password(const policy::Setting& setting) {
    for (const host::SettingValue& found : read(setting)) {
      const std::string& url = found.value;
      const size_t at_sign = url.rfind('@', end_of_authority(url));
      const size_t colon = url.find(':', url.find("://") + 3);
      if (!setting.argument.empty() || at_sign == std::string::npos || colon + 1 >= at_sign ||
          colon == std::string::npos || !can_carry_secret(url))
        continue;
      const std::string written = url.substr(colon + 1, at_sign - colon - 1);
      if (written.find_first_of("${") != std::string::npos) continue;
      const Usage usage{.scope = {.headers = {"authorization"}},
                        .gateway_paths = {paths_beneath(url)},
                        .gateways = {{url, found.origin}}};
      add(setting, found, usage, written, sys::percent_decode(written));
    }
  }

 private:
  std::vector<host::SettingValue> read(const policy::Setting& setting) {
    return host::read_setting(setting, plan_.paths, plan_.request.argv, &documents_);
  }

  void allow_hosts(const Usage& usage, const policy::Origin& origin) {
    for (const auto& url : usage.gateways) host::allow_url(out_.network, url);
    for (const auto& host : usage.scope.hosts) out_.network.allow.push_back({host, origin});
  }

  /// Brokers the content of each {file:PATH} in `found`, if the agent expands those in that file.
  bool add_key_files(const Credential& entry, const policy::Setting& setting,
                     const host::SettingValue& found) {
    const auto expands = [&](const auto& source) {
      return sys::contains(source.value.files, setting.file) &&
             std::ranges::count(source.value.follow, "{file:*}", &references::Rule::form) != 0;
    };
    if (found.value.find("{file:") == std::string::npos ||
        std::ranges::none_of(plan_.settings<references::References>().sources, expands))
      return false;
    const std::string folder = plan_.paths.host_copy(sys::parent_of(setting.file)).real;
    agent_settings::interpolate(found.value, [&](const agent_settings::Reference& named) {
      if (named.syntax != agent_settings::Syntax::file) return std::nullopt;
      const sys::Resolved file = sys::resolve(plan_.user.expand(named.name, folder));
      if (const auto doubt = host::Distrust(plan_.paths).of(file)) {
        out_.set_up.push_back({{"key", named.name, doubt->what(), doubt->fix()}, found.origin});
        return std::nullopt;
      }
      const std::string key(trim_saved_text(sys::read_file_at(AT_FDCWD, file.real).value_or("")));
      if (!key.empty())
        add(setting, found, usage_for(entry.usage, found.table), "{file:" + named.name + "}", key);
      return std::nullopt;
    });
    return true;
  }

  /// The setting `found` takes its value, or a part of that, from the user's variable `name`.
  void add_variable(const Credential& entry, const host::SettingValue& found,
                    const std::string& name) {
    const std::string value = sys::value_of(plan_.user.environment, name);
    const auto holds_secret = [&](const std::string& known_as) {
      return !finder_.in_value(known_as, value, agent_settings::Place::variable).empty();
    };
    const auto is_its = [&](const auto& other) { return other.value.env == name; };
    const auto brokered = std::ranges::find_if(broker_.credentials, is_its);
    const bool is_new = brokered == broker_.credentials.end();
    if (value.empty() || (!holds_secret(name) && !holds_secret(found.name)) ||
        (is_new && variables_inside(plan_, broker_).contains(name)))
      return;
    const size_t known = broker_.credentials.size();
    add({.env = name}, found, usage_for(entry.usage, found.table), value, value);
    if (is_new && broker_.credentials.size() > known)
      out_.env.set.push_back({{name, broker_.credentials.back().value.placeholder}, found.origin});
  }

  /// A URL with a wildcard in its key is one provider's or server's. It gets only the secrets in
  /// its own table, and the entry's other hosts do not get those.
  Usage usage_for(Usage usage, const std::string& table) {
    bool has_unfit_gateway = false;
    for (const auto& setting : usage.base_urls) {
      const bool is_own = policy::has_wildcard(setting.key + setting.argument);
      for (const host::SettingValue& found : read(setting)) {
        if (is_own && !is_same_entry(table, found.table, setting.key)) continue;
        if (is_own) usage.scope.hosts.clear();
        const std::string url = agent_settings::interpolate(found.value, [&](const auto& named) {
          const std::string value = plan_.paths.variable(named.name);
          return value.empty() ? named.otherwise : value;
        });
        has_unfit_gateway = has_unfit_gateway || !can_carry_secret(url);
        if (can_carry_secret(url)) usage.gateways.push_back({url, found.origin});
      }
    }
    if (has_unfit_gateway && usage.gateways.empty()) usage.scope.hosts.clear();
    if (usage.gateway_paths.empty() && usage.scope.paths.empty()) {
      for (const auto& url : usage.gateways)
        usage.gateway_paths.push_back(paths_beneath(url.value));
    }
    return usage;
  }

  /// One secret has one placeholder, wherever it stands.
  std::string placeholder_for(const std::string& secret, std::string name) const {
    const auto& all = broker_.credentials;
    for (const auto& [other, origin] : all) {
      const auto has_it = [&](const SecretSource& source) { return source.found == secret; };
      if (!other.signs() && std::ranges::any_of(other.from, has_it)) return other.placeholder;
    }
    const auto is_taken = [&](const auto& other) {
      return other.value.placeholder == placeholder_mark(name);
    };
    while (std::ranges::any_of(all, is_taken)) name += "'";
    return placeholder_mark(name);
  }

  void add(const policy::Setting& setting, const host::SettingValue& found, const Usage& usage,
           const std::string& written, const std::string& secret) {
    const std::string name = (found.table + "." + found.name).substr(1);
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    const sys::Strings exposed = policy::without_origins(broker_.expose);
    if (usage.scopes().empty() || std::ranges::any_of(secret, is_control) ||
        plan_.user.environment.contains(secret) || sys::contains(exposed, found.name) ||
        sys::contains(exposed, setting.env) || agent_settings::is_exposed(plan_.policy, name) ||
        agent_settings::is_exposed_file(plan_, found.origin.source))
      return;
    const std::string placeholder = placeholder_for(secret, name);
    broker_.credentials.push_back(
        {{.env = name,
          .found_in = {setting},
          .from = {{.env = setting.env, .file = setting.file, .found = secret}},
          .usage = usage,
          .placeholder = placeholder},
         found.origin});
    out_.findings.edit<agent_settings::BrokeredSettings>().placeholders[written] = placeholder;
    out_.secrets.push_back(
        {name, written, agent_settings::is_distinctive(written) ? placeholder : ""});
  }

  const plan::PartialPlan& plan_;
  Broker& broker_;
  plan::Contribution& out_;
  agent_settings::SecretFinder finder_;
  host::Documents documents_;
  std::vector<host::SettingValue> stored_keys_;
};

}  // namespace

void add_found_secrets(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out) {
  const auto& base_urls = plan.settings<agent_settings::AgentSettings>().base_urls;
  if (broker.searches.empty() && base_urls.empty()) return;
  FoundSecrets found(plan, broker, out);
  for (const auto& [entry, origin] : broker.searches) found.add_entry(entry);
  found.finish_stored_keys();
  for (const auto& [setting, origin] : base_urls) found.add_password(setting);
}

}  // namespace jail::credentials
