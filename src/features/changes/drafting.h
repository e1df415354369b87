// Prepares a draft for a run, and reports its changes afterwards. The supervisor runs it, and `jail
// fork` uses its functions. The draft's files and the paths of writes come from a jailed command
// and are not trusted.
#pragma once

#include <optional>
#include <string>
#include <thread>

#include "features/changes/draft/base_recorder.h"
#include "features/changes/draft/draft.h"
#include "features/changes/roots.h"
#include "sandbox/monitor/protocol.h"
#include "supervisor/run_context.h"

namespace jail::changes {

/// The draft that a run writes to.
struct DraftChoice {
  std::string name;
  sys::Strings roots;
  bool applies_at_exit = false;  ///< See unmonitored.h.
};

/// A finding of the plan. If it is set, the draft is reviewed on another machine, so this run
/// prints no summary.
struct SentAway {
  bool is_set = false;
};

/// The draft for --draft: the one that has the session's name, or else a new one.
DraftChoice choose_project_draft(const plan::Plan& plan);

/// One run on a draft.
class Drafting {
 public:
  Drafting(const plan::Plan& plan, const DraftChoice& choice, plan::Additions& additions);

  /// Does the slow part while init builds the jail. The command must not have started.
  void on_launch();
  /// `root` is the jail's root.
  void start(int root);
  bool holds(const std::string& path) const;
  /// The write monitor is about to make this write in the draft.
  void before_write(const sandbox::monitor::Question& question);
  /// Sums the changes up, or applies them. A draft that has neither changes nor a name is removed.
  void finish(supervisor::Outcome& outcome);

 private:
  void keep_for_review(draft::Draft& draft, supervisor::Outcome& outcome) const;

  const plan::Plan& plan_;
  std::string name_;
  sys::Strings roots_;
  Roots followed_;  ///< The user may rename a root during the run.
  draft::Archive archive_;
  sys::Fd occupied_;
  std::optional<draft::BaseRecorder> bases_;
  sys::Fd root_;
  std::jthread follower_;
};

/// Gives the roots of a new draft their layers: overlays where they can be mounted, or else copies.
void lay_out(draft::Draft& draft, const plan::Plan& plan, const undo::Progress& progress);
/// Sums the changes of a finished run up, and says how to review them.
void report_draft(const plan::PartialPlan& plan, const draft::Draft& draft,
                  const draft::Changes& changes, supervisor::Outcome& outcome);
/// Makes this run the draft's latest.
void label_draft(draft::Draft& draft, const plan::Plan& plan);

}  // namespace jail::changes
