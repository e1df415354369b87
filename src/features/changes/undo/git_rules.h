// The rules for git's files where undo and apply change them as files: in a repository that a run
// has made or deleted, or has written without git. It runs in the supervisor and in subcommands
// outside the jail. Those files are untrusted: a command can write them.
#pragma once

#include <string>

#include "features/changes/undo/archive.h"

namespace jail::changes::undo {

/// The outermost git directory that `path` lies in, or "".
std::string git_dir_around(const std::string& path, const host::Project& project);

/// True if `path` is git's index, and both items stage the same.
bool stage_the_same(const Archive& archive, const std::string& path, const Item& a, const Item& b);

/// For a record of format 1, which compares two trees: drops the changes that were only `git
/// status` noting times, and those that the repository's other work trees made meanwhile.
void drop_noise(const Archive& archive, Changes& changes);

/// True for a file with refs or reflog entries, which --force must not replace.
bool holds_refs(const std::string& path, const host::Project& project);

/// Takes out of `steps` what would leave a repository broken. Objects go only with their whole
/// repository. One that has a file in `conflicts`, or that the steps would remove only in part,
/// just gains objects and new refs. Returns the git directories of that kind.
sys::Strings keep_repositories_whole(const host::Project& project, const sys::Strings& conflicts,
                                     Changes& steps);

}  // namespace jail::changes::undo
