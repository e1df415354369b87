// What became of a run's writes to guarded paths, as plain data for a report. The command chose the
// paths, so they are not trusted.
#pragma once

#include "features/changes/guard/records.h"

namespace jail::changes::guard {

struct Settlement {
  std::vector<Change> held;
  sys::Strings committed;  ///< Guarded paths that commits made or fetched in the run change.
  sys::Strings staged;     ///< Those that it has left changed in git's index.
  sys::Strings refusals;   ///< Writes that could not be held, and why.
  sys::Strings problems;   ///< What could not be put right.
  sys::Strings skip;       ///< As in Guarding.
};

}  // namespace jail::changes::guard
