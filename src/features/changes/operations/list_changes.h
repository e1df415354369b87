// Finds what a session has changed, drafted, or written to guarded paths. The caller's process runs
// it. The request is trusted; what a session has written is not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/changes/operations/rows.h"

namespace jail::changes {

struct ChangeSection {
  std::optional<Work> work;  ///< Where the changes are. Empty for a comparison.
  Rows rows;                 ///< Empty only if `git` is not.
  undo::GitChanges git;
};

struct ChangeList {
  std::vector<Work> picked;  ///< What the selected session has left.
  std::vector<ChangeSection> sections;
};

/// The changes at the selected paths. If `against` names another draft or snapshot, they are the
/// differences from that one.
ChangeList list_changes(const Selection& selection, const std::string& against = "");

/// All of the project's held changes, records, drafts and snapshots, oldest first.
std::vector<Work> list_work(const Selection& selection);

}  // namespace jail::changes
