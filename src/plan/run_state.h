// The interface for what a feature keeps through one run. Only the supervisor calls it, with the
// plan that it has made itself; `jail explain` and `jail why` make a plan without any RunState.
#pragma once

#include <memory>
#include <vector>

#include "plan/plan.h"

namespace jail::supervisor {
struct Outcome;
}

namespace jail::plan {

/// The methods are called in this order. If the run fails, the object is destroyed and the
/// remaining methods are not called.
class RunState {
 public:
  virtual ~RunState() = default;

  /// May ask the user about the feature's own contribution, and change it before it is added.
  virtual void confirm(const PartialPlan& /*plan*/, Contribution& /*own*/) {}
  /// Called once the host has been probed. Creates the files that the run needs, and returns their
  /// mounts. `plan` is complete by the time of on_launch().
  virtual Additions prepare(const std::shared_ptr<const Plan>& /*plan*/) { return {}; }
  /// Called while init builds the jail.
  virtual void on_launch() {}
  /// Called once the jail and its mounts are gone, in the reverse order of the table of features.
  virtual void finish(supervisor::Outcome& /*outcome*/) {}
};

/// One for each row of the table of features; null where a feature keeps nothing.
using RunStates = std::vector<std::unique_ptr<RunState>>;

/// make_plan() for a run. `extra` is added after every feature's contribution.
std::shared_ptr<const Plan> make_plan(PartialPlan partial, const RunStates& states,
                                      Contribution extra);

}  // namespace jail::plan
