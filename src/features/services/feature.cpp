#include "features/services/feature.h"

#include "cli/commands.h"
#include "features/services/service_jail.h"
#include "features/services/services.h"
#include "plan/redactor.h"
#include "sys/append.h"
#include "sys/command_line.h"

namespace jail::services {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (plan.request.side_jail) return out;
  for (const auto& [service, origin] :
       out.findings.edit<ServiceList>() = plan.settings<ServiceList>()) {
    if (service.has_own_jail() && !plan.backend->can().side_jails) {
      plan.backend->refuse(origin,
                           sys::format("give the service {} a jail of its own", service.name),
                           "leave out its env, pass, profile and project");
    }
    sys::append(out.withheld_variables, service.pass);
  }
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  plan::Rows& rows = explanation.under(plan::kServicesHeading);
  for (const auto& [service, origin] : plan.found<ServiceList>()) {
    rows.push_back({"service",
                    sys::format("{}: {}{}", service.name,
                                sys::command_line(plan::Redactor(plan).command(service.command)),
                                service.has_own_jail() ? " (in a jail of its own)" : ""),
                    origin.str()});
  }
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return context.plan.found<ServiceList>().empty() ? nullptr : std::make_unique<Services>(context);
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {kServiceSubcommand, [](const cli::Call& call) -> int { serve_service(call.inherited); },
       nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::services
