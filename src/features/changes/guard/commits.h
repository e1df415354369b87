// Tells whether git's history explains a change to a guarded file, as a checkout would, and which
// guarded paths new commits change. It runs in the supervisor and in subcommands outside the jail.
// The repository is untrusted: the command could write it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "features/changes/guard/settlement.h"
#include "features/changes/guard/version.h"
#include "git/history.h"

namespace jail::changes::guard {

class Ledger;

/// *Old* commits are those that the repository had before the run first wrote to it. Runs that
/// overlap, in any of its work trees, use the same set, or the second would take the first one's
/// commits for the user's. Git is started only when a method needs it.
class Commits {
 public:
  Commits(const host::User& user, const Rules& rules, std::string session)
      : user_(user), rules_(rules), session_(std::move(session)) {}

  /// Notes which commits are old, unless that has been done.
  void note_tips();
  /// Call this before a write to `path`. True if that lies among the objects of the repository or
  /// of a submodule. For a submodule, it notes which commits are old.
  bool note_object(const std::string& path);
  /// The host has this version, so the user has accepted it.
  void accept(const Version& version);

  /// True if an old commit has `version` at `path`, in whichever work tree that lies.
  bool had(const std::string& path, const Version& version);
  /// True if the work tree's HEAD lacks `path`, and no new commit has removed it.
  bool head_lacks(const std::string& path);

  /// Adds the guarded paths that new commits or the index change to `result`. A later run's
  /// checkout of that content will be held for review. It also deletes the run's stored list of old
  /// commits.
  void note_new_content(Settlement& result);
  /// The same for the runs in this repository that were killed.
  static void recover(const host::User& user, const host::Project& project, Settlement& result);

 private:
  /// Stores the old commits, so that the new ones can be found if the run is killed.
  void save_tips(const Ledger& ledger, const std::string& ids);
  /// False if the host has that content at `path`, or lacks the file too.
  static bool differs_from_host(const std::string& path, const std::string& blob);
  /// Adds what the new commits in `history`, which is that of `work_tree`, change.
  void add_changes(const git::History& history, const std::string& work_tree,
                   std::set<std::string>& paths, std::set<std::string>& blobs) const;
  void add_submodule_changes(std::set<std::string>& paths, std::set<std::string>& blobs);
  /// The blob ids, by path, of the guarded files that the index has and neither the host nor an old
  /// commit does.
  std::map<std::string, std::string> newly_staged();
  std::set<std::string>& unreviewed();
  /// For a submodule, the old commits are those that its superproject's old commits point to.
  git::History& history_of(const std::string& work_tree);
  std::string work_tree_of(const std::string& path) const;

  const host::User& user_;
  const Rules& rules_;
  std::string session_;
  std::optional<std::string> tips_;
  std::map<std::string, std::string> submodule_tips_;  ///< As Tips::submodules.
  int64_t index_time_ = 0;  ///< The index's ctime when the tips were noted.
  sys::Fd live_;
  std::map<std::string, git::History> histories_;
  std::optional<std::set<std::string>> unreviewed_;
};

}  // namespace jail::changes::guard
