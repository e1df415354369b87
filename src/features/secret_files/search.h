// Searches every folder of the user's that a jail shows for secret files, and decides which of them
// are hidden. It runs in the process that makes the plan. The folders and git's index are
// untrusted: a command could add a secret file to the index to make it look tracked.
#pragma once

#include <optional>
#include <string>

#include "features/secret_files/search_memory.h"
#include "features/secret_files/search_walk.h"

namespace jail::secret_files {

/// The result of the search. All paths are absolute.
class Secrets {
 public:
  Secrets() = default;
  /// Changes nothing of the user's.
  explicit Secrets(const plan::PartialPlan& plan);

  /// What the command must not read, sorted by path.
  const std::vector<Finding>& findings() const { return hidden_; }
  /// The same, as Contribution::hidden_files takes it.
  policy::List<std::string> hidden() const;
  /// The user's secret files that the user has let the command read.
  const std::vector<Finding>& shown() const { return shown_; }
  /// The files that would be hidden if a command had not written them.
  const std::vector<Finding>& made() const { return made_; }

  /// Every folder beneath these was searched, but for those in skipped() and each .git.
  const std::vector<Root>& roots() const { return roots_; }
  const sys::Strings& skipped() const { return skipped_; }
  /// The searched folders that have a .git: the project, nested clones, submodules.
  const sys::Strings& work_trees() const { return work_trees_; }
  /// The symlinks in the searched folders that the command can write.
  const sys::Strings& links() const { return links_; }

  /// For a file that has appeared during the run, and that looks secret: true unless it is tracked,
  /// or the user has shown it.
  bool would_hide(const plan::PartialPlan& plan, const std::string& path) const;

  /// The hidden files about which the user has yet to say whether this agent may read them.
  sys::Strings undecided() const;
  /// Records the user's answer for this agent. If `show` is true, those files are no longer hidden.
  void decide(const host::User& user, bool show);
  /// Remembers what was found, so that no later run misses it or takes it for tracked.
  void remember(const host::User& user);
  /// Remembers a secret file of the user's that is found during the run.
  void remember_found(const host::User& user, const std::string& path) const;
  /// Remembers that the command has written these files, which stay its own until someone else
  /// changes them. It leaves out a file of the user's, and one with a secret from shown().
  void remember_made(const plan::PartialPlan& plan, const sys::Strings& paths) const;

 private:
  void search_root(const plan::PartialPlan& plan, const Root& root, const ListingStore& store,
                   std::vector<Finding>& found);
  void sort_out(const plan::PartialPlan& plan, std::vector<Finding> found);

  std::string project_;
  std::string agent_;
  std::optional<Memory::Paths> shown_to_agent_;
  Memory::Paths known_;
  Memory::Paths made_before_;
  Memory::Paths shown_versions_;  ///< At the start of the run.

  std::vector<Root> roots_;
  sys::Strings skipped_;
  sys::Strings work_trees_;
  sys::Strings links_;
  std::vector<Finding> hidden_;
  std::vector<Finding> shown_;
  std::vector<Finding> made_;
};

}  // namespace jail::secret_files
