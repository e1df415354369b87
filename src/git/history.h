#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "git/jailed_git.h"

namespace jail::git {

/// What the commits from before a run hold. The command could have rewritten any object since, so
/// each one is checked against its name, starting from tips that were noted outside its reach.
class History {
 public:
  /// `tips` is what read_tips() gave before the run.
  History(std::string work_tree, const std::string& tips);

  /// The name that `content` has as a blob; "" if there were no commits.
  std::string blob_id(std::string_view content) const;
  /// True if one of those commits has that blob, with git's `mode`, at `path`.
  bool had(const std::string& path, std::string_view mode, const std::string& blob);
  /// True if HEAD is a commit, old or new, that has nothing at `path`.
  bool head_lacks(const std::string& path);

  /// The commits at which the newest of those commits have a submodule at `path`.
  std::set<std::string> pinned_at(const std::string& path);

  struct Change {
    std::string path;
    std::string blob;
    bool is_submodule;  ///< Then `blob` is its commit.
  };
  /// What the commits that are reachable now, and were not then, change. This is git's word.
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
