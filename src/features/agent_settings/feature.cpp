#include "features/agent_settings/feature.h"

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/agent_settings/settings.h"
#include "features/agent_settings/shown_files.h"
#include "features/references/follower.h"
#include "features/references/settings.h"
#include "host/document.h"
#include "host/settings.h"
#include "plan/plan.h"
#include "policy/pattern.h"
#include "supervisor/run_context.h"
#include "sys/codec.h"
#include "sys/format.h"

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
        pass_if_set(name, origin);
        url.value = paths.variable(name);
      }
      host::allow_url(out.network, {url.value, url.origin});
    }
  }
  for (const auto& [setting, unused] : settings.pass_named) {
    for (const auto& found : host::read_setting(setting, paths, argv)) {
      const std::string name = host::variable_in(found.value);
      pass_if_set(name.empty() ? found.value : name, found.origin);
    }
  }
  return out;
}

/// Filters the variables that only a built-in profile passes. One that the user passes or sets
/// arrives as it is.
void filter_variables(const plan::Plan& plan, SettingsFilter& filter, plan::Additions& out) {
  for (const auto& variable : plan.user.environment) {
    const std::string& name = variable.first;
    const policy::Origin* passed_by = nullptr;
    bool is_chosen = false;
    for (const auto& [pattern, origin] : plan.total.env.pass) {
      if (!policy::matches_name(pattern, name)) continue;
      passed_by = &origin;
      is_chosen = is_chosen || !origin.source.starts_with("built-in ");
    }
    const auto sets_it = [&](const auto& entry) { return entry.value.name == name; };
    if (passed_by == nullptr || is_chosen ||
        std::ranges::any_of(plan.policy.rules.env.set, sets_it))
      continue;
    const std::string value = plan.paths.variable(name);
    const std::optional<std::string> filtered = filter.variable(name, value);
    if (!filtered && value == variable.second) {
      out.withheld_variables.push_back(name);
    } else if (filtered != value) {
      out.variables.push_back({{name, filtered.value_or("")}, *passed_by});
    }
  }
}

plan::Additions complete(const plan::Plan& plan) {
  plan::Additions out;
  if (plan.request.bare) return out;
  SettingsFilter filter(plan);
  std::vector<Omission> hidden;
  filter_variables(plan, filter, out);
  cover_shown_files(plan, filter, out, hidden);
  filter.report(hidden, out);
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  plan::Rows& rows = explanation.under({"settings", "Left out of the agent's settings"});
  for (const auto& [name, source, remedy, problem] : plan.found<Omissions>().list) {
    if (problem.empty()) {
      rows.push_back({"secret", sys::format("{} (to let it in: {})", name, remedy), source});
    } else {
      rows.push_back({"file", sys::format("{} {}", name, problem), source});
    }
  }
}

void print_omissions(const supervisor::RunContext& context) {
  const plan::Plan& plan = context.plan;
  sys::Strings names;
  sys::Strings details;
  std::string remedy;
  for (const Omission& omission : plan.found<Omissions>().list) {
    // Every run is shown the agents' settings in /etc, but only an agent reads them.
    const bool matters = !plan.policy.agent.empty() || !omission.source.starts_with('/');
    if (!matters || is_others_setting(plan, omission.source)) continue;
    if (omission.problem.empty()) {
      if (!sys::contains(names, omission.name)) names.push_back(omission.name);
      if (remedy.empty()) remedy = omission.remedy;
    } else if (details.size() < terminal::kMaxNamed) {
      details.push_back(sys::format("{} {}", omission.name, omission.problem));
    }
  }
  if (!names.empty()) {
    details.push_back(
        sys::format("to let {} in: jail {} …", names.size() == 1 ? "it" : "one", remedy));
    context.print_notice("secrets left out of your settings: " + terminal::abridged_list(names),
                         details);
  } else if (!details.empty()) {
    context.print_notice("left out of your settings:", details);
  }
}

/// True if the secret is in the code of a blocking hook, or in the setting that declares one.
bool is_in_blocking_hook(const plan::Plan& plan, const Omission& omission) {
  for (const auto& code : plan.found<references::FollowedPaths>().required) {
    if (plan.user.show(code.value) == omission.source) return true;
  }
  for (const auto& source : plan.settings<references::References>().sources) {
    for (const references::Rule& rule : source.value.follow) {
      // An omission's name has no part for an item of a list.
      if (rule.restricts &&
          policy::matches_name(sys::replace_all(rule.key, ".*", "*") + "*", omission.name))
        return true;
    }
  }
  return false;
}

/// Throws if a blocking hook has lost a secret: one that cannot reach its server blocks nothing.
void check_blocking_hooks(const plan::Plan& plan) {
  if (plan.policy.agent.empty() || plan.request.side_jail) return;
  for (const Omission& omission : plan.found<Omissions>().list) {
    if (!omission.problem.empty() || is_others_setting(plan, omission.source) ||
        !is_in_blocking_hook(plan, omission))
      continue;
    throw sys::Error(
        sys::format("a hook needs the secret in {}; without it, the agent could lose "
                    "a restriction",
                    omission.name),
        sys::format("let it in with {}, or declare it as a [[credential]]", omission.remedy));
  }
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  check_blocking_hooks(context.plan);
  save_clean_files(context.plan);
  print_omissions(context);
  return nullptr;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .contribute = contribute,
    .complete = complete,
    .explain = explain,
    .start = start,
};

}  // namespace jail::agent_settings
