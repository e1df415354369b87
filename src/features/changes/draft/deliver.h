// Gives the host a draft's changes, merged with the host's own, as one step that can be undone.
// `jail apply` runs it, and so does the supervisor at the end of a run without a write monitor. The
// changes are untrusted, and must have been through Sorter.
#pragma once

#include <set>
#include <string>

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

struct Delivery {
  /// If either of these two has any, nothing was changed.
  sys::Strings conflicts;      ///< Paths.
  sys::Strings git_conflicts;  ///< Descriptions.

  sys::Strings merged;    ///< The files that have changes from both sides now.
  sys::Strings remarks;   ///< On branches.
  sys::Strings problems;  ///< Describes the changes that could not be made.

  bool has_conflict() const { return !conflicts.empty() || !git_conflicts.empty(); }
  bool is_whole() const { return !has_conflict() && problems.empty(); }
};

/// `record` comes with its label, and is left with what was done. The draft's state is brought up
/// to date, but not saved. `by_keys` is Sorter::Sorted::merged. With `force`, the draft's version
/// of a file wins a conflict.
Delivery deliver(Draft& draft, Changes wanted, const std::set<std::string>& by_keys, bool force,
                 undo::Record& record);

/// Takes out of `wanted` the new folders that would only hold some of `withheld`.
void drop_empty_folders(Changes& wanted, const sys::Strings& withheld);

/// Saves the delivered content, as the base of later merges: those of an undo, and of a draft that
/// stays. An undo only ever removes a new file, so just a few of those are saved if the draft goes.
void keep_delivered(const Draft& draft, const undo::Record& record, bool draft_stays);

}  // namespace jail::changes::draft
