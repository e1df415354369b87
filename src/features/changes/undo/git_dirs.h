// Finds the git directory that a path lies in, tells what git keeps at that path, and reads refs
// across a repository's work trees. It runs in the supervisor and in subcommands outside the jail.
// The paths and the repositories are untrusted.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "features/changes/undo/git_change.h"
#include "git/jailed_git.h"
#include "git/refs.h"

namespace jail::changes::undo {

/// What git keeps at a path. A lock file counts as what it locks.
enum class GitFile {
  other,  ///< Such as the configuration, or the state of a rebase.
  note,   ///< What git overwrites as it goes, such as COMMIT_EDITMSG and ORIG_HEAD.
  ref,
  packed_refs,
  reflog,
  reftable,
  index,
  object,
};

struct GitPath {
  std::string git_dir;  ///< The innermost one: a linked work tree and a submodule have their own.
  std::string inner;    ///< The rest of the path.

  GitFile kind() const;
  /// True for a lock file and for git's other temporary files.
  bool is_temporary() const;
};

/// Empty unless `path` lies in the project's repository, or in a folder whose name ends with
/// ".git". A folder is a git directory only if `has_head` says so.
std::optional<GitPath> split_git_path(const std::string& path, const host::Project& project,
                                      const std::function<bool(const std::string&)>& has_head);

/// By the name alone.
bool is_git_config(const std::string& path);

std::string common_dir_of(const std::string& git_dir);
/// The top of its work tree; "" for a bare repository, or if the work tree does not point back.
std::string work_tree_of_git_dir(const std::string& git_dir);
/// The git directory of each of the repository's work trees.
sys::Strings git_dirs_of(const std::string& common_dir);

/// The changes that lie at the paths that `covers` accepts. An index entry lies at its file, and
/// every change lies at its repository's common git directory.
GitChanges narrow_git_changes(GitChanges changes,
                              const std::function<bool(const std::string&)>& covers);
/// The paths at which the changes lie.
sys::Strings paths_of_git_changes(const GitChanges& changes);

/// Runs git on `git_dir` alone, in a jail without the work tree. Empty if git failed.
std::optional<std::string> run_git_in(const std::string& git_dir, git::JailedGit::Access access,
                                      sys::Strings arguments, std::string_view input = "");

/// The git directory that holds a ref, and the ref's name.
using RefKey = std::pair<std::string, std::string>;
using RefValues = std::map<RefKey, std::string>;

/// The key of the ref that the work tree of `git_dir` calls `name`.
RefKey ref_key(const std::string& git_dir, const std::string& name);

/// Reads the refs of any number of repositories.
class RefReader {
 public:
  git::RefStore& store(const std::string& git_dir);
  /// The value in `instead`, or else the present one.
  std::string value(const RefKey& key, const RefValues& instead = {});
  /// The commit that the work tree's HEAD leads to, or "".
  std::string head(const std::string& git_dir, const RefValues& instead = {});

 private:
  std::map<std::string, git::RefStore> stores_;
};

}  // namespace jail::changes::undo
