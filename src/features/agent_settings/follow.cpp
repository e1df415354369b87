#include "features/agent_settings/follow.h"

#include "features/credentials/gateways.h"
#include "host/document.h"
#include "host/settings.h"
#include "policy/pattern.h"

namespace jail::agent_settings {

void follow_settings(policy::Policy& policy, const host::HostPaths& paths,
                     const sys::Strings& argv) {
  // A setting may hold a key where a variable's name was expected, and that must not be shown.
  const auto pass_if_set = [&](const std::string& name, const policy::Origin& origin) {
    if (paths.variable(name).empty()) return;
    policy.env.pass.push_back({policy::literal_pattern(name), origin});
  };
  for (const auto& [setting, origin] : policy.base_urls) {
    if (!setting.env.empty()) policy.env.pass.push_back({setting.env, origin});
    for (auto& url : host::read_setting(setting, paths, argv)) {
      if (const std::string name = host::variable_in(url.value); !name.empty()) {
        pass_if_set(name, url.origin);
        url.value = paths.variable(name);
      }
      host::allow_url(policy.network, {url.value, url.origin});
    }
  }
  for (const auto& [setting, unused] : policy.env.pass_named) {
    for (const auto& [text, origin, table] : host::read_setting(setting, paths, argv)) {
      const std::string name = host::variable_in(text);
      pass_if_set(name.empty() ? text : name, origin);
    }
  }
  credentials::follow_gateways(policy.broker, paths, argv);
}

}  // namespace jail::agent_settings
