#include "features/restrictions/feature.h"

#include "features/restrictions/denied_reads.h"
#include "features/restrictions/denied_writes.h"
#include "features/restrictions/domains.h"
#include "features/restrictions/root_owned.h"
#include "features/restrictions/switch_off.h"
#include "sys/append.h"

namespace jail::restrictions {
namespace {

/// In the plan's findings. The files are read once, so what is turned off is what was taken over.
struct ReadAgents {
  std::vector<AgentLayers> list;
};

void narrow(plan::PartialPlan& plan) {
  for (const auto& sandbox : plan.settings<OwnSandboxes>().list) {
    const AgentLayers agent = read_layers(sandbox.value, plan);
    if (agent.layers.empty()) continue;
    const std::vector<Restriction> restrictions = find_restrictions(agent);
    plan::Contribution out;
    deny_reads(agent, restrictions, plan, out);
    deny_writes(agent, restrictions, plan, out);
    filter_domains(agent, restrictions, plan, out);
    for (const Restriction& restriction : restrictions) {
      if (restriction.effect != Effect::deny_variable) continue;
      out.withheld_variables.push_back(restriction.subject);
      out.set_up.push_back({{"denied variable", restriction.subject}, restriction.layer->origin});
    }
    (out.findings.edit<ReadAgents>() = plan.found<ReadAgents>()).list.push_back(agent);
    // `jail changes` and `jail apply` take what is hidden from the policy.
    sys::append(plan.policy.rules.filesystem.hide, out.filesystem.hide);
    plan::add_within_ceiling(plan, std::move(out));
  }
}

plan::Additions complete(const plan::Plan& plan) {
  plan::Additions out;
  complete_denied_reads(plan, out);
  complete_denied_writes(plan, out);
  name_filtered_hosts(plan, out);
  for (const AgentLayers& agent : plan.found<ReadAgents>().list) {
    carry_root_owned(agent, plan, out);
    switch_off(agent, plan, out);
    // The guards hold the agent's usual files. One that an option names could be anywhere.
    for (const Layer& layer : agent.layers) {
      if (!layer.option.empty() && !layer.file.empty() && is_asked_for(agent))
        out.read_only.push_back({sys::resolve(layer.file), layer.origin});
    }
  }
  return out;
}

plan::Contribution contribute_to_grant(const plan::PartialPlan& plan) {
  check_write_grant(plan);
  return {};
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .narrow = narrow,
    .complete = complete,
    .contribute_to_grant = contribute_to_grant,
};

}  // namespace jail::restrictions
