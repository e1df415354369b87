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

/// Old commits are those that the repository had before the run first wrote to it. Runs that
/// overlap, in any of its work trees, share that moment, or the second would take the first one's
/// commits for the user's. Git is started only if something is asked.
class Commits {
 public:
  Commits(const host::User& user, const Rules& rules, std::string session)
      : user_(user), rules_(rules), session_(std::move(session)) {}

  /// Fixes which commits are old, unless that has been done.
  void note_tips();
  /// Call it before a write to `path`. True if that lies among the objects of the repository, or of
  /// a submodule, whose old commits this then fixes.
  bool note_object(const std::string& path);
  /// The host has this version, so the user has accepted it.
  void accept(const Version& version);

  /// True if an old commit has `version` at `path`, in whichever work tree that lies.
  bool had(const std::string& path, const Version& version);
  /// True if the work tree's HEAD lacks `path`, and no new commit has removed it.
  bool head_lacks(const std::string& path);

  /// Notes the guarded paths that new commits or the index change. Their content will not be
  /// vouched for in later runs. This ends the run's part in fixing the old commits.
  void note_new_content(Settlement& result);
  /// The same for the runs in this repository that were killed.
  static void recover(const host::User& user, const host::Project& project, Settlement& result);

 private:
  /// False if the host has that content at `path`, or lacks the file too.
  static bool differs_from_host(const std::string& path, const std::string& blob);
  /// Adds what the new commits in `history`, which is that of `work_tree`, change.
  void add_changes(const git::History& history, const std::string& work_tree,
                   std::set<std::string>& paths, std::set<std::string>& blobs) const;
  void add_submodule_changes(std::set<std::string>& paths, std::set<std::string>& blobs);
  /// The blobs by their paths.
  std::map<std::string, std::string> staged_news();
  std::set<std::string>& unreviewed();
  /// A submodule's is that of the commits which the one above it had pinned.
  git::History& history_of(const std::string& work_tree);
  std::string work_tree_of(const std::string& path) const;

  const host::User& user_;
  const Rules& rules_;
  std::string session_;
  std::optional<std::string> tips_;
  std::map<std::string, std::string> submodule_tips_;  ///< By git directory.
  int64_t index_time_ = 0;  ///< The index's ctime when the tips were noted.
  sys::Fd live_;
  std::map<std::string, git::History> histories_;
  std::optional<std::set<std::string>> unreviewed_;
};

}  // namespace jail::changes::guard
