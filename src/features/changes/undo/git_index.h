// Reads and changes index entries for `jail undo` and `jail apply`, outside the jail. The
// repository is untrusted, so git runs in a jail of its own.
#pragma once

#include <map>
#include <string>

#include "features/changes/undo/git_change.h"
#include "git/staged.h"

namespace jail::changes::undo {

/// What the work tree's index stages, by path. A path that it lacks reads as "".
class StagedFiles {
 public:
  explicit StagedFiles(const std::string& git_dir);
  git::Staged at(const std::string& path) const;

 private:
  std::map<std::string, git::Staged> entries_;
};

/// The objects that an index needs for these entries.
sys::Strings objects_of_staged(const git::Staged& staged);

/// Gives each path its `after`, with `git update-index`. False if git failed.
bool update_index(const std::string& git_dir, const GitChanges& changes);

}  // namespace jail::changes::undo
