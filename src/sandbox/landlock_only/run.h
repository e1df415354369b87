#pragma once

#include <memory>

#include "sandbox/seccomp_notify.h"
#include "supervisor/parts.h"

namespace jail::sandbox {

/// Completes the facts for the level `landlock`. Throws if the state folder will not do for it.
void fit_facts_to_landlock(plan::Plan& plan);

/// The lines that tell the user of the level at the start.
void announce_landlock(const plan::Plan& plan);

/// What the supervisor does in place of mounts and a network namespace at that level.
class LandlockRun {
 public:
  /// Makes the run's own folders, which go with this object. Before the jail is started.
  explicit LandlockRun(const plan::Plan& plan);
  ~LandlockRun();

  /// Makes the plan's files and links, once the home has been seeded.
  void populate(int home) const;
  /// For the jail's socket calls. The loop and the egress have to outlive the result.
  SeccompListener::Decider decider(sys::Loop& loop, net::Egress& egress) const;

 private:
  const plan::Plan& plan_;
  sys::Fd all_;      ///< The folder that holds each run's.
  sys::Fd scratch_;  ///< Locked, so that other runs know that it is in use.
};

}  // namespace jail::sandbox
