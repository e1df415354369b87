#pragma once

#include <optional>
#include <set>
#include <string>

#include "features/changes/draft/draft.h"
#include "features/changes/guard/ledger.h"

namespace jail::changes::draft {

/// Tells which of a draft's or an undo's changes are to something that the host runs by itself.
/// Holds the guard's lock while it exists.
class Flags {
 public:
  Flags(const Archive& archive, const undo::Guarding& guarding, const Changes& changes);

  struct Sorted {
    Changes plain;
    Changes guarded;
    std::set<std::string> merged;  ///< The paths of git's configuration.
  };
  /// git's configuration can be in both: with its harmless keys, and with all. Either way it is
  /// the host's present text with those keys changed.
  Sorted sort(const Changes& changes) const;

  /// The paths in `guarded` that `words` name, themselves or by a guarded folder around them.
  std::set<std::string> named(const Changes& guarded, const sys::Strings& words) const;

  /// After the host got `applied`. Returns the guarded paths that the commits among them change.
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
  guard::Inventory drafted_;  ///< Only its git_dirs: the host's, and those that the draft adds.
  mutable std::map<std::string, bool> has_head_;
};

}  // namespace jail::changes::draft
