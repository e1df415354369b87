// Applies the guard's rules to the changes of a draft or an undo, before they are written to the
// host. It runs in subcommands outside the jail, such as `jail apply` and `jail undo`. The changes
// are untrusted: a command made them.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "features/changes/draft/draft.h"
#include "features/changes/guard/ledger.h"

namespace jail::changes::draft {

/// Tells which changes are to guarded paths: files that programs outside the jail run by
/// themselves, such as git hooks. Holds the guard's lock while it exists.
class Flags {
 public:
  Flags(const Archive& archive, const undo::Guarding& guarding, const Changes& changes);

  struct Sorted {
    Changes plain;
    Changes guarded;
    /// The paths of git's configuration files, which are merged key by key.
    std::set<std::string> merged;
  };
  /// Splits the changes into plain and guarded ones. A change to git's configuration can be in both
  /// lists: in `plain` with only its harmless keys, and in `guarded` with all. Either way, its
  /// content is the host's present text with those keys changed.
  Sorted sort(const Changes& changes) const;

  /// The paths in `guarded` that `words` name, themselves or by a guarded folder around them.
  std::set<std::string> named(const Changes& guarded, const sys::Strings& words) const;

  /// Call this after `applied` was written to the host. Returns the guarded paths that the new
  /// commits among them change.
  sys::Strings note_applied(const Changes& applied);

 private:
  /// True if everything at and beneath `path` is guarded.
  bool covers(const std::string& path) const;
  bool is_git_dir(const std::string& folder) const;
  bool lies_in_git_dir(const std::string& path) const;
  std::optional<guard::Role> role_of(const Change& change) const;
  bool is_harmless(const Change& change, guard::Role role) const;
  void sort_config(const Change& change, Sorted& sorted) const;
  std::optional<std::string> text_of(const Item& item) const;

  const Archive& archive_;
  guard::Ledger ledger_;
  guard::Baseline host_;
  host::PatternSet guard_;
  host::PatternSet unguard_;
  /// Only its git_dirs are used: the host's, and those that the draft adds.
  guard::Inventory drafted_;
  mutable std::map<std::string, bool> has_head_;
};

}  // namespace jail::changes::draft
