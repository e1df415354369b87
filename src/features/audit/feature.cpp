#include "features/audit/feature.h"

#include "features/audit/commands.h"
#include "features/audit/log.h"
#include "policy/org/report.h"

namespace jail::audit {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  const Audit& audit = plan.settings<Audit>();
  if (!audit.is_on() || !audit.programs.value || plan.request.bare) return out;
  if (plan.backend->can().own_kernel && !audit.programs.origin.source.empty())
    plan.backend->refuse(audit.programs.origin, "log the programs that the command runs");
  out.notified_calls = {"execve", "execveat"};
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  const Audit& audit = plan.settings<Audit>();
  plan::Rows& rows = explanation.under({"audit", "Audit log"});
  if (!audit.is_on()) rows.push_back({"off", "", audit.enabled.origin.str()});
  if (audit.required.value) rows.push_back({"required", "", audit.required.origin.str()});
  if (!audit.programs.value) rows.push_back({"without", "programs", audit.programs.origin.str()});
  if (audit.files.value) rows.push_back({"with", "files", audit.files.origin.str()});
  if (!audit.syslog.value.empty())
    rows.push_back({"syslog", audit.syslog.value, audit.syslog.origin.str()});

  const policy::Report* report = policy::Report::of(plan.policy);
  if (report == nullptr) return;
  plan::Rows& found = explanation.under({"report_mode", "Org policy in report mode"});
  for (const auto& ceiling : report->ceilings()) {
    found.push_back({"file", ceiling->origin().source, ""});
    policy::Rules rules = plan.total;
    policy::List<std::string> dropped;
    ceiling->enforce(rules, dropped);
    for (const auto& entry : dropped) {
      const auto is_same = [&](const auto& known) { return known.asked_by == entry.origin.str(); };
      if (std::ranges::none_of(report->objections(), is_same))
        found.push_back({"would drop", entry.value, entry.origin.str()});
    }
    for (const auto& objection : report->objections()) {
      if (objection.rule.source == ceiling->origin().source)
        found.push_back({"would refuse", objection.str(), objection.asked_by});
    }
  }
}

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& /*plan*/) {
  return std::make_unique<Log>();
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return context.find<Log>()->start(context);
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"log", log_command, "Show or verify a session's audit log"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .on_refusal = log_refusal,
    .open = open,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::audit
