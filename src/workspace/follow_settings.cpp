#include "workspace/follow_settings.h"

#include "policy/pattern.h"
#include "workspace/credential_gateways.h"
#include "workspace/document.h"
#include "workspace/settings.h"

namespace jail::workspace {

void follow_settings(policy::Policy& policy, const Places& places, const sys::Strings& argv) {
  // A setting may hold a key where a variable's name was expected, and that must not be shown.
  const auto pass_if_set = [&](const std::string& name, const policy::Origin& origin) {
    if (places.variable(name).empty()) return;
    policy.env.pass.push_back({policy::literal_pattern(name), origin});
  };
  for (const auto& [setting, origin] : policy.base_urls) {
    if (!setting.env.empty()) policy.env.pass.push_back({setting.env, origin});
    for (auto& url : read_setting(setting, places, argv)) {
      if (const std::string name = variable_in(url.value); !name.empty()) {
        pass_if_set(name, url.origin);
        url.value = places.variable(name);
      }
      allow_url(policy.network, {url.value, url.origin});
    }
  }
  for (const auto& [setting, unused] : policy.env.pass_named) {
    for (const auto& [text, origin, table] : read_setting(setting, places, argv)) {
      const std::string name = variable_in(text);
      pass_if_set(name.empty() ? text : name, origin);
    }
  }
  follow_gateways(policy.broker, places, argv);
}

}  // namespace jail::workspace
