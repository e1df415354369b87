// Tells whether git's history explains a change to a guarded file, as a checkout would, and which
// guarded paths new commits change. It runs in the supervisor and in subcommands outside the jail.
// The repository is untrusted: the command could write it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "features/changes/guard/ledger.h"
#include "git/history.h"

namespace jail::changes::guard {

/// What the repository's history says about guarded paths. Starts git only if it is asked
/// something.
class Commits {
 public:
  Commits(const Ledger& ledger, Baseline& baseline);

  /// True if a checkout of a commit from before the run explains the change.
  bool vouch_for(const Change& change);

  /// The guarded paths that new commits change. Their content will not be vouched for in later
  /// runs.
  sys::Strings note_new_ones();

 private:
  const std::set<std::string>& unreviewed();
  /// A submodule's is that of the commits which the one above it had pinned.
  git::History& history_of(const std::string& work_tree);
  bool had(git::History& history, const std::string& path, const Content& content);

  const Ledger& ledger_;
  Baseline& baseline_;
  std::string tips_;
  git::History history_;
  std::map<std::string, git::History> submodules_;
  std::optional<std::set<std::string>> unreviewed_;
};

}  // namespace jail::changes::guard
