// Sets and clears git's skip-worktree bit, so that git in the jail ignores tracked files that are
// hidden from it. It runs in the supervisor and in subcommands outside the jail. The index is
// untrusted, so the git that edits it runs in a jail of its own.
#pragma once

#include <optional>
#include <string>

#include "sys/text.h"

namespace jail::git {

/// Sets or clears the bit for the tracked files at or beneath `paths`. Throws if git cannot do it.
void skip_work_tree(const std::string& project, const sys::Strings& paths, bool skip);

/// The files whose bit is to be set or cleared, relative to the top of the work tree.
struct Marks {
  sys::Strings set;
  sys::Strings clear;
};
/// The content of `index`, an index file of the repository at `common_dir`, with its skip-worktree
/// bits changed. Empty if git needs more than that one file, as with a split index.
std::optional<std::string> with_marks(const std::string& index, const Marks& marks,
                                      const std::string& common_dir);

}  // namespace jail::git
