// Prepares a draft for a run, and reports its changes afterwards. The supervisor runs it, and `jail
// fork` uses its functions. The draft's files and the paths of renames come from a jailed command
// and are not trusted.
#pragma once

#include <optional>
#include <thread>
#include "features/changes/draft/base_recorder.h"
#include "features/changes/draft/draft.h"
#include "supervisor/run_context.h"

namespace jail::changes {

/// One run on a draft: a new one, or the one that has the session's name.
class Drafting {
 public:
  Drafting(const plan::Plan& plan, plan::Additions& additions);

  /// Starts preparing the folder renames that overlayfs would refuse. `root` is the jail's root.
  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context,
                                                    int root);
  /// Sums the changes up. A draft that has neither changes nor a name is removed.
  void finish(supervisor::Outcome& outcome);

 private:
  const plan::Plan& plan_;
  std::string name_;
  draft::Archive archive_;
  sys::Fd occupied_;
  std::optional<draft::BaseRecorder> bases_;
  sys::Fd root_;
  std::jthread follower_;
};

/// Gives a new draft its layers: overlays where they can be mounted, or else copies.
void lay_out(draft::Draft& draft, const plan::Plan& plan, const undo::Progress& progress);
/// Makes this run the draft's latest.
void label_draft(draft::Draft& draft, const plan::Plan& plan);

}  // namespace jail::changes
