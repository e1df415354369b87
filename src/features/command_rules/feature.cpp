#include "features/command_rules/feature.h"

#include "features/command_rules/exec_watch.h"
#include "features/command_rules/settings.h"
#include "sys/command_line.h"

namespace jail::command_rules {
namespace {

bool has_rules(const plan::PartialPlan& plan) {
  return !plan.settings<CommandRules>().rules.empty() && !plan.request.bare;
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (has_rules(plan) && plan.backend->can().own_kernel) {
    plan.backend->refuse(plan.settings<CommandRules>().rules.front().origin, "apply a command rule",
                         "remove the rule");
  }
  if (has_rules(plan)) out.notified_calls = {"execve", "execveat"};
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  if (!has_rules(plan)) return;
  plan::Rows& rows = explanation.under({"command_rules", "Command rules"});
  for (const auto& [rule, origin] : plan.settings<CommandRules>().rules)
    rows.push_back({rule.asks ? "ask" : "deny", sys::command_line(rule.match), origin.str()});
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return has_rules(context.plan) ? start_exec_watch(context) : nullptr;
}

}  // namespace

const Feature kFeature{.keys = keys, .contribute = contribute, .explain = explain, .start = start};

}  // namespace jail::command_rules
