// What a feature keeps through one run, in the supervisor. `jail explain` and `jail why` have none.
#pragma once

#include <memory>
#include <vector>

#include "plan/plan.h"

namespace jail::supervisor {
struct Outcome;
}

namespace jail::plan {

/// Its methods are called in this order. If the run fails, it is destroyed without the rest.
class RunState {
 public:
  virtual ~RunState() = default;

  /// May ask the user about the feature's own contribution, and change it before it is added.
  virtual void confirm(const PartialPlan& /*plan*/, Contribution& /*own*/) {}
  /// Once the host has been probed: makes on the disk what the run needs, and adds its mounts. The
  /// plan is complete by the next call.
  virtual Additions prepare(const std::shared_ptr<const Plan>& /*plan*/) { return {}; }
  /// While init builds the jail.
  virtual void on_launch() {}
  /// Once the jail and its mounts are gone. Features are called from the last row to the first.
  virtual void finish(supervisor::Outcome& /*outcome*/) {}
};

/// One for each row of the table of features; null where a feature keeps nothing.
using RunStates = std::vector<std::unique_ptr<RunState>>;

/// make_plan() for a run. `extra` is added after every feature's contribution.
std::shared_ptr<const Plan> make_plan(PartialPlan partial, const RunStates& states,
                                      Contribution extra);

}  // namespace jail::plan
