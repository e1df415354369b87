// Applies the guard's rules to the changes of a draft or an undo, before they are written to the
// host. It runs in subcommands outside the jail, such as `jail apply` and `jail undo`. The changes
// are untrusted: a command made them.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "features/changes/draft/draft.h"
#include "features/changes/guard/judge.h"

namespace jail::changes::draft {

/// Tells which changes are to guarded paths: files that programs outside the jail run by
/// themselves, such as git hooks.
class Sorter {
 public:
  /// `roots` are the folders that the changes may lie in, besides the project and its repository.
  Sorter(const Archive& archive, const undo::Guarding& guarding, const Changes& changes,
         const sys::Strings& roots = {});

  struct Sorted {
    Changes plain;
    Changes guarded;
    /// The paths of git's configuration files, which are merged key by key.
    std::set<std::string> merged;
  };
  /// Splits the changes into plain and guarded ones. A change to git's configuration can be in both
  /// lists: in `plain` with only its harmless keys, and in `guarded` with all. Either way, its
  /// content is the host's present text with those keys changed. So can the rest of a rebase: in
  /// `plain` without the lines that run a command.
  Sorted sort(const Changes& changes) const;

  /// Call this after changes were written to the host. Takes out of `guarded` those that have
  /// become harmless: the .git file of a work tree that has its record, the tracked files in it,
  /// and the removal of a file that the new HEAD lacks.
  Changes take_cleared(Changes& guarded) const;

  /// The paths in `guarded` that `words` name, themselves or by a guarded folder around them.
  std::set<std::string> named(const Changes& guarded, const sys::Strings& words) const;

  /// Call this after the changes were written to the host. Returns the guarded paths that the new
  /// commits among them change.
  sys::Strings note_applied();

 private:
  std::optional<guard::Role> role_of(const Change& change) const;
  /// The paths that are deleted with a whole folder, such as a work tree. As in a monitored run,
  /// that folder must not be guarded itself, nor be part of a guarded path.
  std::set<std::string> removed_with_folders(const Changes& changes) const;
  void sort_config(const Change& change, Sorted& sorted) const;
  /// Empty if it cannot be read, or is too large to judge.
  std::optional<guard::Version> version_of(const Item& item) const;
  Item stored(const Item& item, const guard::Version& version) const;

  const Archive& archive_;
  std::unique_ptr<guard::Judge> judge_;
  /// Folders that the changes would turn into git directories.
  std::set<std::string> new_git_dirs_;
};

}  // namespace jail::changes::draft
