#include "features/agent_settings/feature.h"

#include "features/agent_settings/settings.h"
#include "host/document.h"
#include "host/settings.h"
#include "plan/plan.h"
#include "policy/pattern.h"

namespace jail::agent_settings {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  const AgentSettings& settings = plan.settings<AgentSettings>();
  const host::HostPaths& paths = plan.paths;
  const sys::Strings& argv = plan.request.argv;
  plan::Contribution out;
  // Pass only variables that are set. A setting may hold an API key where a variable's name was
  // expected, and the key must not show up as a rule.
  const auto pass_if_set = [&](const std::string& name, const policy::Origin& origin) {
    if (paths.variable(name).empty()) return;
    out.env.pass.push_back({policy::literal_pattern(name), origin});
  };
  for (const auto& [setting, origin] : settings.base_urls) {
    if (!setting.env.empty()) out.env.pass.push_back({setting.env, origin});
    for (auto& url : host::read_setting(setting, paths, argv)) {
      if (const std::string name = host::variable_in(url.value); !name.empty()) {
        pass_if_set(name, url.origin);
        url.value = paths.variable(name);
      }
      host::allow_url(out.network, {url.value, url.origin});
    }
  }
  for (const auto& [setting, unused] : settings.pass_named) {
    for (const auto& [text, origin, table] : host::read_setting(setting, paths, argv)) {
      const std::string name = host::variable_in(text);
      pass_if_set(name.empty() ? text : name, origin);
    }
  }
  return out;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
};

}  // namespace jail::agent_settings
