#pragma once

#include <optional>
#include <string>

#include "sys/text.h"

namespace jail::git {

/// Makes git leave hidden files alone, or hands them back. Throws if git cannot do it.
void skip_work_tree(const std::string& project, const sys::Strings& paths, bool skip);

/// Paths from the top of the work tree.
struct Marks {
  sys::Strings set;
  sys::Strings clear;
};
/// A copy of an index of the repository at `common_dir`, with its skip-worktree marks changed.
/// Empty if git needs more than that one file for it, as with a split index.
std::optional<std::string> with_marks(const std::string& index, const Marks& marks,
                                      const std::string& common_dir);

}  // namespace jail::git
