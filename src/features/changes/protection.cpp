#include "features/changes/protection.h"

#include <sys/wait.h>

#include "features/changes/held.h"
#include "terminal/messages.h"

namespace jail::changes {

Protection::Protection(const plan::PartialPlan& plan) {
  for (const auto& earlier : guard::recover(plan.user, plan.paths.project()))
    report_settlement(plan.user, plan.paths.project(), earlier,
                      {.after_crash = true, .may_ask = true});
  recover_records(plan.user, *plan.project);
}

/// Guarded paths are checked after a failed run too, or they would stay unchecked until the next
/// one.
Protection::~Protection() {
  supervisor::Outcome unused{.status = W_EXITCODE(0, SIGKILL)};
  try {
    finish(unused);
  } catch (const std::exception& error) {
    terminal::print_notice(error);
  }
}

plan::Additions Protection::prepare(const std::shared_ptr<const plan::Plan>& plan) {
  plan_ = plan;
  plan::Additions additions;
  if (plan->policy.project_mode.value == policy::ProjectMode::draft) {
    drafting_.emplace(*plan, additions);
  } else if (guard::is_needed(*plan)) {
    if (UndoPoint::is_wanted(*plan)) undo_point_.emplace(*plan);
    guard_.emplace(*plan, additions);
  }
  return additions;
}

std::unique_ptr<supervisor::RunningFeature> Protection::start(
    const supervisor::RunContext& context) {
  if (guard_) {
    context.host_watch.subscribe(guard_->watched_folders(), [this](const sandbox::LostMasks& lost) {
      renewed_.insert(lost.renewed.begin(), lost.renewed.end());
      went_missing_.insert(lost.missing.begin(), lost.missing.end());
      guard_->check();
    });
  }
  return drafting_ ? Drafting::start(context, context.jail.root()) : nullptr;
}

void Protection::finish(supervisor::Outcome& outcome) {
  settle_guard(outcome);
  if (undo_point_) undo_point_->finish(outcome);
  if (drafting_) drafting_->finish(outcome);
  undo_point_.reset();
  drafting_.reset();
}

void Protection::settle_guard(supervisor::Outcome& outcome) try {
  if (!guard_) return;
  auto guard = std::exchange(guard_, std::nullopt);
  // Once a file has been missing, the command may have made the one that is there now.
  std::erase_if(renewed_, [&](const std::string& path) { return went_missing_.contains(path); });
  const auto settlement = guard->finish(renewed_);
  const bool attended = !WIFSIGNALED(outcome.status) || outcome.from_keyboard;
  outcome.held_paths = report_settlement(plan_->user, plan_->paths.project(), settlement,
                                         {.may_ask = attended, .quiet = plan_->is_quiet()});
} catch (const std::exception& error) {
  terminal::print_notice(terminal::Tone::error,
                         sys::format("guarded paths were not checked: {}", error.what()),
                         {"before you use git or an editor here, run: jail changes"});
}

}  // namespace jail::changes
