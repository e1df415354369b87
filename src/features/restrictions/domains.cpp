#include "features/restrictions/domains.h"

#include <algorithm>

#include "features/agent_settings/settings.h"
#include "host/settings.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::restrictions {
namespace {

/// The shell patterns for an entry of a domain list. "**.name" is the name and all beneath it.
sys::Strings host_patterns(const Restriction& restriction) {
  std::string text = sys::lower(sys::trim(restriction.subject));
  if (text.empty()) return {};
  const bool has_apex = text.starts_with("**.");
  if (has_apex) text.erase(0, 3);
  if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_*?:") != std::string::npos ||
      text.ends_with('.')) {
    try {
      text = policy::HostPattern::parse(text).str();
    } catch (const sys::Error&) {
      if (restriction.effect != Effect::deny_host) return {};
      stop(restriction.layer->origin, restriction.subject + " is not a domain",
           "write a name, such as example.com or *.example.com");
    }
    if (text.starts_with('[')) {
      text = text.ends_with(']') ? text.substr(1, text.size() - 2) : policy::literal_pattern(text);
    }
  }
  return has_apex ? sys::Strings{text, "*." + text} : sys::Strings{text};
}

sys::Strings model_hosts(const AgentLayers& agent, const plan::PartialPlan& plan) {
  policy::Network gateways;
  for (const auto& setting : plan.settings<agent_settings::AgentSettings>().base_urls) {
    for (const auto& url : host::read_setting(setting.value, plan.paths, plan.request.argv)) {
      const std::string name = host::variable_in(url.value);
      host::allow_url(gateways, {name.empty() ? url.value : plan.paths.variable(name)});
    }
  }
  sys::Strings hosts = agent.sandbox.model_hosts;
  for (const auto& host : gateways.allow)
    hosts.push_back(policy::literal_pattern(host.value.str()));
  for (const auto& port : gateways.host_ports) {
    for (const char* host : {"localhost", "127.0.0.1", "\\[::1\\]"})
      hosts.push_back(sys::format("{}:{}", host, port.value));
  }
  return hosts;
}

}  // namespace

void filter_domains(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                    const plan::PartialPlan& plan, plan::Contribution& out) {
  std::optional<sys::Strings> open;
  const auto add = [&](sys::Strings refused, sys::Strings except, const Restriction& by) {
    if (!open) open = model_hosts(agent, plan);
    sys::append(except, *open);
    out.network.filters.push_back({{std::move(refused), std::move(except)}, by.layer->origin});
  };
  std::vector<std::pair<Effect, size_t>> limits;
  for (const Restriction& restriction : restrictions) {
    if (restriction.effect == Effect::deny_host) {
      add(host_patterns(restriction), {}, restriction);
      out.set_up.push_back({{"denied domain", restriction.subject}, restriction.layer->origin});
    }
    const bool only_managed = restriction.effect == Effect::only_managed_hosts;
    const std::pair limit(restriction.effect, restriction.mode);
    if (only_managed ? !restriction.layer->source.is_managed
                     : restriction.effect != Effect::only_hosts)
      continue;
    if (std::ranges::find(limits, limit) != limits.end()) continue;
    limits.push_back(limit);
    sys::Strings listed;
    for (const Restriction& other : restrictions) {
      if ((other.effect == Effect::allow_host || other.effect == Effect::only_hosts) &&
          other.mode == restriction.mode && (!only_managed || other.layer->source.is_managed))
        sys::append(listed, host_patterns(other));
    }
    out.set_up.push_back({{"domain list", listed.empty() ? "(empty)" : sys::join(listed, ", ")},
                          restriction.layer->origin});
    // A port of the user's machine is no domain, and is granted by its number.
    sys::append(listed, sys::Strings{"localhost", "127.0.0.1", "::1"});
    add({"*"}, std::move(listed), restriction);
  }
}

void name_filtered_hosts(const plan::Plan& plan, plan::Additions& out) {
  const policy::Network& network = plan.total.network;
  if (network.filters.empty()) return;
  const auto check = [&](const std::string& name, const policy::Endpoint& target) {
    const auto filter = std::ranges::find_if(
        network.filters, [&](const auto& one) { return one.value.refuses(target); });
    if (filter == network.filters.end()) return;
    out.set_up.push_back(
        {{"host", name, sys::format("the domain lists of {} refuse it", filter->origin.source)},
         filter->origin});
  };
  for (const auto& [pattern, origin] : network.allow) {
    if (const auto host = pattern.exact_host())
      check(pattern.str(), {*host, pattern.port().value_or(443)});
  }
  for (const auto& port : network.host_ports) {
    if (const auto target = policy::parse_authority("localhost", port.value))
      check(target->str(), *target);
  }
}

}  // namespace jail::restrictions
