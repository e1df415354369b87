#pragma once

#include <memory>
#include <optional>

#include "features/changes/drafting.h"
#include "features/changes/guard/guard.h"
#include "features/changes/undo_point.h"
#include "sandbox/namespaces/mask_mounts.h"
#include "supervisor/run_context.h"

namespace jail::changes {

/// Looks after the host's files through one run: hides the project's secrets, guards what the host
/// runs by itself, and keeps both up while the host goes on changing files. It also has the project
/// recorded, or put beneath a draft.
class Protection {
 public:
  /// Before the plan is made, to which it adds. May ask the user.
  explicit Protection(plan::Plan& plan);
  ~Protection();

  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context);
  /// Once every process in the jail is gone. Reports, and may ask the user.
  void finish(supervisor::Outcome& outcome);

 private:
  class Watcher;

  void settle_guard(supervisor::Outcome& outcome);

  const plan::Plan& plan_;
  std::optional<guard::Guard> guard_;
  std::optional<UndoPoint> undo_point_;
  std::optional<Drafting> drafting_;
  /// The last hold on the jail's mounts, which take a while to go.
  sandbox::MaskMounts::Handles mounts_;
  std::set<std::string> renewed_;
  std::set<std::string> went_missing_;
};

}  // namespace jail::changes
