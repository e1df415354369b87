// The steps of settle(), shared by the files that implement it. They run in the process that
// settles a run, usually its supervisor, on the project's untrusted files.
#pragma once

#include "features/changes/guard/settle.h"

namespace jail::changes::guard {

/// One run's settlement, while it is being made.
struct Settling {
  const Ledger& ledger;
  Baseline& baseline;
  const Run& run;
  Settlement& result;

  /// From now on the change counts as how things stood.
  void accept(const Change& change) const;
  /// A step that fails is noted as a problem, and stops no other.
  bool attempt(const std::function<void()>& step) const;
  bool was_born_before(const std::string& path) const;
};

std::vector<Change> changes_between(const Files& before, const Files& after);

/// What the host has now and should not, by what can be told without asking git.
std::vector<Change> find_suspects(const Settling& s, const Inventory& now,
                                  const std::set<std::string>& covered_again);

/// Holds the changes first, so that nothing is lost wherever this is cut short.
void revert(const Settling& s, std::vector<Change> changes);

}  // namespace jail::changes::guard
