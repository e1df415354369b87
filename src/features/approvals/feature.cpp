#include "features/approvals/feature.h"

#include "features/approvals/commands.h"
#include "features/approvals/grant_methods.h"
#include "features/approvals/image_paste.h"
#include "features/approvals/operations/saved_grants.h"
#include "features/approvals/running.h"
#include "plan/redactor.h"
#include "policy/layers.h"
#include "sys/command_line.h"

namespace jail::approvals {
namespace {

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--ask", nullptr, "network.ask", "Ask before refusing a host; default on a terminal"},
      {"--no-ask", nullptr, "network.ask", "Refuse without asking, also where a rule would ask",
       "false"},
  };
  return kTable;
}

void add_layers(const host::User& user, const host::Project& project, const plan::Request& request,
                policy::Layers& layers) {
  if (request.side_jail) return;
  const auto saved = saved_grants(user, project.root.real);
  layers.options.insert(layers.options.begin(), saved.begin(), saved.end());
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (plan.request.side_jail) return out;
  Approvals& approvals = out.findings.edit<Approvals>() = plan.settings<Approvals>();
  prepare_image_paste(approvals.host_commands, plan.paths, out);
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  plan::Rows& rows = explanation.under(plan::kServicesHeading);
  for (const auto& [command, origin] : plan.found<Approvals>().host_commands) {
    rows.push_back({"host_command",
                    sys::format("{}: {}{}", command.name,
                                sys::command_line(plan::Redactor(plan).command(command.command)),
                                command.ask ? " (asks first)" : ""),
                    origin.str()});
  }
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return std::make_unique<RunningApprovals>(context);
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"allow", allow_command, "Grant a host or a path to a running session"},
      {"questions", questions_command, "List the questions that wait in your sessions"},
      {"answer", answer_command, "Answer a question that waits"},
      {"host-run", host_run_command, "From inside a jail: run a [[host_command]] on your machine"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .add_layers = add_layers,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .methods = methods,
    .subcommands = subcommands,
};

}  // namespace jail::approvals
