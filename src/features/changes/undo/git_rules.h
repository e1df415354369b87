// The exceptions that undo and apply make for git's files, which cannot be restored one by one
// without breaking the repository. It runs in the supervisor and in subcommands outside the jail.
// Those files are untrusted: a command can write them.
#pragma once

#include <string>

#include "features/changes/undo/archive.h"

namespace jail::changes::undo {

/// The outermost git directory that `path` lies in, or "".
std::string git_dir_around(const std::string& path, const host::Project& project);

/// True if `path` is git's index, and both items stage the same.
bool stage_the_same(const Archive& archive, const std::string& path, const Item& a, const Item& b);

/// Drops the changes that were only `git status` noting times, and those that the repository's
/// other work trees made meanwhile.
void drop_noise(const Archive& archive, Changes& changes);

/// Takes out of `steps` what would leave a repository broken: all but new objects and refs where
/// one of its files is in `conflicts`, and deletions of objects where it was used after `since`.
/// Returns the git directories of the first kind.
sys::Strings keep_repositories_whole(const host::Project& project, const sys::Strings& conflicts,
                                     int64_t since, Changes& steps);

}  // namespace jail::changes::undo
