// Gives the project a draft's changes, or what a run wrote to guarded paths. The caller's process
// runs it. The request is trusted; what a session has written is not.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "features/changes/draft/deliver.h"
#include "features/changes/operations/rewritten.h"
#include "features/changes/operations/rows.h"

namespace jail::changes {

struct ApplyPreview {
  Rows rows;  ///< It may be empty.
  /// Held paths that are left out, because they are too large to confirm and were not named.
  sys::Strings too_large;
};

struct ApplyRequest {
  Work work;  ///< One of pick_to_apply().
  /// Replace a file that the user has changed too, if the two changes cannot be merged.
  bool force = false;
  std::string branch;  ///< For a draft: put it on this new branch, and leave the work tree alone.
  /// Called once, before anything is changed. Unless it returns true, nothing is.
  std::function<bool(const ApplyPreview&)> confirm;
  /// Called for each guarded change of a draft whose path was not named. If it is null, or returns
  /// false, the change stays in the draft.
  std::function<bool(const Row&)> confirm_guarded;
};

struct ApplyResult {
  bool is_whole = false;           ///< It was confirmed, and nothing failed or was in conflict.
  std::vector<sys::Error> errors;  ///< One for each held change that could not be applied.
  /// What stopped it part of the way. The other members say how far it got.
  std::optional<sys::Error> failure;

  // The rest is for a draft.
  sys::Strings withheld;   ///< The guarded paths that stay in it.
  sys::Strings too_large;  ///< Those of them that were too large to ask about.
  draft::Delivery delivery;
  Rewritten rewritten;     ///< Its problems are in `delivery`.
  sys::Strings committed;  ///< The guarded paths that the applied commits change.
};

/// What the selected session has left to apply. Throws if that is nothing and paths were named.
std::vector<Work> pick_to_apply(const Selection& selection);

/// If it throws sys::Error, it has changed nothing.
ApplyResult apply_work(const Selection& selection, const ApplyRequest& request);

}  // namespace jail::changes
