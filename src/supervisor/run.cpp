#include "supervisor/run.h"

#include <malloc.h>
#include <sys/wait.h>

#include "feature_table.h"
#include "policy/org/ceiling.h"
#include "sandbox/checks.h"
#include "supervisor/elsewhere.h"
#include "supervisor/notices.h"
#include "supervisor/report.h"
#include "supervisor/session/detachment.h"
#include "supervisor/supervisor.h"
#include "sys/exit_code.h"
#include "sys/hash.h"

namespace jail::supervisor {
namespace {

/// By default malloc returns memory to the kernel so eagerly that a start faults the same pages in
/// several times.
void keep_freed_memory() {
  constexpr int kKeptBytes = 1 << 20;
  ::mallopt(M_TOP_PAD, kKeptBytes);
  ::mallopt(M_MMAP_THRESHOLD, kKeptBytes);
}

/// `current` is set as soon as there is a plan, so that the caller has it after a failure too.
Outcome plan_and_supervise(plan::PartialPlan partial, Launch launch,
                           std::shared_ptr<const plan::Plan>& current) {
  plan::RunStates states;
  for (const Feature* feature : features())
    states.push_back(feature->open != nullptr ? feature->open(partial) : nullptr);
  current = plan::make_plan(std::move(partial), states, launch.options.contribution);
  announce(*current);
  Outcome outcome = supervise(current, states, launch);
  for (auto state = states.rbegin(); state != states.rend(); ++state) {
    if (*state) (*state)->finish(outcome);
  }
  outcome.plan = current;
  return outcome;
}

Outcome run_and_report(plan::PartialPlan partial, Launch launch) {
  std::shared_ptr<const plan::Plan> current;
  if (partial.request.report.empty())
    return plan_and_supervise(std::move(partial), launch, current);
  const Report report(partial);
  const host::HostPaths at_first = partial.paths;
  Outcome outcome{.status = W_EXITCODE(kCannotStart, 0)};
  try {
    outcome = plan_and_supervise(std::move(partial), launch, current);
  } catch (const std::exception& error) {
    terminal::print_notice(error);
  }
  report.write(outcome, current ? current->paths : at_first);
  return outcome;
}

plan::PartialPlan begin_or_log_refusal(plan::Request request) try {
  return plan::begin_plan(request);
} catch (const policy::OrgRefusal& refusal) {
  const host::User user = host::User::current();
  const auto project = host::find_project(user, request.project, request.directory);
  const plan::PartialPlan refused{.user = user,
                                  .request = std::move(request),
                                  .project = project,
                                  .policy = refusal.baseline(),
                                  .backend = &plan::backend_for({}),
                                  .session = sys::random_hex(6),
                                  .paths = host::HostPaths(user, project, {})};
  for (const Feature* feature : features()) {
    try {
      if (feature->on_refusal != nullptr) feature->on_refusal(refused, refusal.what());
    } catch (const sys::Error& error) {
      terminal::print_notice(terminal::Tone::error,
                             std::string("this refusal is not fully logged: ") + error.what());
    }
  }
  throw;
}

}  // namespace

Outcome run(plan::Request request, const sandbox::Inheritance& inherited,
            const RunOptions& options) {
  sandbox::require_minimum_kernel();
  std::optional<sandbox::Launcher> launcher(std::in_place, inherited);
  keep_freed_memory();
  plan::PartialPlan partial = begin_or_log_refusal(std::move(request));
  if (options.detachment != nullptr) Detachment::close_inherited_descriptors();
  if (options.check) options.check(partial);
  if (const auto elsewhere = partial.settings<Elsewhere>().run;
      elsewhere != nullptr && !partial.request.side_jail) {
    if (options.start) throw sys::Error("this kind of session cannot run on another machine");
    launcher.reset();
    return elsewhere(std::move(partial), inherited, options.detachment);
  }
  std::optional<Listing> listing;
  if (!partial.request.bare && !partial.request.side_jail)
    listing.emplace(partial, options.detachment != nullptr);
  Outcome outcome = run_and_report(std::move(partial),
                                   {inherited, *launcher, options, listing ? &*listing : nullptr});
  if (listing) listing->conclude(outcome.status);
  return outcome;
}

}  // namespace jail::supervisor
