// What a run, an undo or an apply did to a repository, in git's terms: the plain data that an undo
// record holds beside its changes to files. The supervisor and subcommands outside the jail use it.
// A command chose the names and values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sys/text.h"

namespace jail::changes::undo {

struct GitChange {
  enum class Kind : uint8_t {
    ref,       ///< `name` is the ref. A value is an object id, or "ref: " and another ref's name.
    checkout,  ///< The commit that HEAD leads to, through whichever branch. `name` is "HEAD".
    reflog,    ///< One entry of the reflog of `name`, added or removed. A stash is such an entry.
    index,     ///< `name` is a path in the work tree. A value is a git::Staged.
    commit,    ///< A commit that a run wrote. `name` and `after` are its id.
  };

  Kind kind = Kind::ref;
  /// The work tree's git directory, or the common one for a ref that all work trees share.
  std::string git_dir;
  std::string name;
  std::string before;  ///< "" if there was none.
  std::string after;   ///< "" if there is none.
  /// For a reflog entry, its place in the log: git::LogEntry::position.
  uint64_t position = 0;

  bool is_stash() const { return kind == Kind::reflog && name == "refs/stash"; }
  /// False for what only helps to plan an undo, such as the reflog entry of a commit.
  bool is_shown() const {
    return kind == Kind::ref || kind == Kind::index || is_stash() ||
           (kind == Kind::reflog && after.empty());
  }
  GitChange reversed() const { return {kind, git_dir, name, after, before, position}; }
  void fields(auto& codec) { codec(kind, git_dir, name, before, after, position); }
};
/// In the order in which they were made.
using GitChanges = std::vector<GitChange>;

/// Joins each change to the one before it of the same ref or entry, unless someone else made a
/// change between them, and drops those that come to nothing.
GitChanges net_git_changes(GitChanges journal);

/// A few words on each kind of change, such as "main 1a2b3c4..5d6e7f8" and "1 stash added".
sys::Strings describe_git_changes(const GitChanges& changes);

/// "main" for refs/heads/main, "tag v1" for refs/tags/v1, and so on.
std::string short_ref_name(const std::string& name);

}  // namespace jail::changes::undo
