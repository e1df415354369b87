// Settles a run: reverts its writes to guarded paths and holds them for review. The supervisor does
// this when the run ends; after a killed run, a later `jail` process does. The project and the
// private copies are untrusted.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "features/changes/guard/ledger.h"

namespace jail::changes::guard {

/// What became of a run's writes to guarded paths.
struct Settlement {
  std::string session;
  std::vector<Change> held;
  sys::Strings committed;  ///< Guarded paths that commits made or fetched in the run change.
  sys::Strings
      replaced;  ///< Blocked files that the host replaced, and that were open for a moment.
  /// Files that were there before, beyond the first search, so that no old content could be put
  /// back.
  sys::Strings unknown_before;
  sys::Strings problems;  ///< What could not be put right.
};

/// After the run's last process has died: compares the host and the run's shadows with the
/// baseline, holds what the host must not have, and forgets the run. `covered_again` names the
/// blocked files that the host replaced and the supervisor covered anew.
Settlement settle(const Ledger& ledger, Run run, const std::set<std::string>& covered_again);

/// While the command runs: takes away what has appeared in a git directory.
void sweep_git_dirs(const Ledger& ledger, const Run& run);

}  // namespace jail::changes::guard
