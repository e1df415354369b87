// Looks up what the commits from before a run contain. The guard uses it, in the supervisor and in
// subcommands outside the jail. The object store is untrusted, because the command could have
// rewritten any object.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "git/jailed_git.h"

namespace jail::git {

/// Each object is checked against its hash, starting from tips (the ids of HEAD and the refs) that
/// were saved where the command cannot write.
class History {
 public:
  /// `tips` is what read_tips() gave before the run.
  History(std::string work_tree, const std::string& tips);

  /// The object id that `content` has as a blob; "" if there were no commits.
  std::string blob_id(std::string_view content) const;
  /// True if a commit from before the run has `blob`, with git's `mode`, at `path`.
  bool had(const std::string& path, std::string_view mode, const std::string& blob);
  /// True if `commit` has nothing at `path`, and neither have its first parents, back to one from
  /// before the run.
  bool has_long_lacked(std::string commit, const std::string& path);

  /// The commits that the submodule at `path` is pinned to, in the most recent commits from before
  /// the run.
  std::set<std::string> pinned_at(const std::string& path);

  struct Change {
    std::string path;
    std::string blob;
    bool is_submodule;  ///< If true, `blob` is the submodule's commit.
  };
  /// The changes made by the commits that are reachable now and were not before the run. This is
  /// the output of `git log`, and is not checked against hashes.
  std::optional<std::vector<Change>> new_changes() const;

 private:
  struct Object {
    std::string type;
    std::string content;
  };
  std::optional<Object> load(const std::string& name);
  bool load_next_commit();
  /// "MODE ID" of what `tree` has at `path`, or "".
  const std::string& entry_in(const std::string& tree, const std::string& path);

  std::string work_tree_;
  sys::Strings tips_;
  std::optional<JailedGit> reader_;
  bool broken_ = false;
  sys::Strings queue_;  // Commits in the order found; those before next_ have been loaded.
  size_t next_ = 0;
  std::set<std::string> queued_;
  sys::Strings trees_;
  std::map<std::pair<std::string, std::string>, std::string> entries_;
};

}  // namespace jail::git
