#include "features/credentials/gateways.h"

#include <algorithm>

#include "host/document.h"
#include "host/settings.h"

namespace jail::credentials {
namespace {

/// A provider's key goes only to the URL in the same table of the settings, and not to other
/// providers.
void add_named(const Credential& entry, const host::HostPaths& paths, const sys::Strings& argv,
               policy::List<Credential>& credentials) {
  for (const auto& setting : entry.named_by) {
    for (const auto& found : host::read_setting(setting, paths, argv)) {
      Credential named = entry;
      named.env = host::variable_in(found.value);
      if (named.env.empty()) named.env = found.value;
      // It may be a key where a name was expected, and that must not be shown.
      if (paths.variable(named.env).empty()) continue;
      named.usage.gateways = gateways_in(entry.usage.base_urls, paths, argv, &found.table);
      const auto same = [&](const auto& other) { return other.value.env == named.env; };
      if (!named.usage.gateways.empty()) {
        named.usage.scope.hosts.clear();
      } else if (std::ranges::any_of(credentials, same)) {
        continue;
      }
      credentials.push_back({std::move(named), found.origin});
    }
  }
}

}  // namespace

policy::List<std::string> gateways_in(const std::vector<policy::Setting>& base_urls,
                                      const host::HostPaths& paths, const sys::Strings& argv,
                                      const std::string* table) {
  policy::List<std::string> urls;
  for (const auto& setting : base_urls) {
    for (const auto& url : host::read_setting(setting, paths, argv)) {
      if (table != nullptr && url.table != *table) continue;
      const std::string name = host::variable_in(url.value);
      urls.push_back({name.empty() ? url.value : paths.variable(name), url.origin});
    }
  }
  return urls;
}

void follow_gateways(Broker& broker, const host::HostPaths& paths, const sys::Strings& argv) {
  policy::List<Credential> credentials;
  for (auto& [entry, origin] : broker.credentials) {
    if (entry.named_by.empty()) {
      if (!broker.lender) entry.usage.gateways = gateways_in(entry.usage.base_urls, paths, argv);
      credentials.push_back({std::move(entry), origin});
    } else {
      add_named(entry, paths, argv, credentials);
    }
  }
  broker.credentials = std::move(credentials);
  for (auto& login : broker.logins) {
    for (auto& token : login.value.tokens)
      token.usage.gateways = gateways_in(token.usage.base_urls, paths, argv);
  }
}

}  // namespace jail::credentials
