// What an operation tells its caller while it is still at work. It runs in the caller's process.
// The paths and names that it passes on may have been chosen by a jailed command.
#pragma once

#include <string>

#include "features/changes/guard/settlement.h"
#include "features/changes/undo/recording.h"

namespace jail::changes {

/// This base class ignores everything.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A long step begins, such as "copying the project". It lasts as long as the result exists.
  virtual undo::Progress begin_step(const std::string& /*step*/) { return {}; }
  /// A run whose supervisor was killed has now been settled.
  virtual void on_settled(const host::User& /*user*/, const std::string& /*project*/,
                          const guard::Settlement& /*settlement*/) {}
  /// Recordings, undos or applies that were cut short have now been finished.
  virtual void on_recovered(const undo::Recovered& /*recovered*/) {}
  /// A fork will lack these variables of its source, because the values of --env are not stored.
  virtual void on_variables_lost(const sys::Strings& /*names*/) {}
};

}  // namespace jail::changes
