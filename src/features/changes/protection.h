// Looks after the project through one run, in the supervisor: it guards the files that programs on
// the host execute automatically, and has the project recorded for undo or put beneath a draft. The
// project's files are not trusted.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "features/changes/drafting.h"
#include "features/changes/guard/guard.h"
#include "features/changes/undo_point.h"
#include "supervisor/run_context.h"

namespace jail::changes {

class Protection : public plan::RunState {
 public:
  /// First checks the guarded paths that killed runs have left unchecked. May ask the user.
  explicit Protection(const plan::PartialPlan& plan);
  ~Protection() override;

  plan::Additions prepare(const std::shared_ptr<const plan::Plan>& plan) override;
  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context);
  /// Reports, and may ask the user.
  void finish(supervisor::Outcome& outcome) override;

 private:
  void settle_guard(supervisor::Outcome& outcome);

  std::shared_ptr<const plan::Plan> plan_;
  std::optional<guard::Guard> guard_;
  std::optional<UndoPoint> undo_point_;
  std::optional<Drafting> drafting_;
  std::set<std::string> renewed_;
  std::set<std::string> went_missing_;
};

}  // namespace jail::changes
