// Reads what a draft has changed, for the operations that list, apply or discard it. The caller's
// process runs it. A jailed command wrote the draft, so it is not trusted.
#pragma once

#include "features/changes/draft/sorter.h"
#include "features/changes/operations/rows.h"

namespace jail::changes {

/// A draft's changes at the selected paths, as they are now.
struct Drafted {
  Drafted(const Selection& selection, const Work& work);

  Rows rows() const;
  Row masked_row(const undo::Change& change) const;

  const Selection& selection;
  draft::Draft draft;
  /// Empty if a session was running in the draft when it was read, so that it may have more now.
  sys::Fd occupied;
  undo::Changes all;  ///< Also at the paths that are not selected.
  draft::Sorter::Sorted sorted;
  undo::Changes masked;           ///< To masked copies. They are in neither of the two above.
  bool has_other_masked = false;  ///< At paths that are not selected.
  /// The guarded paths that the user has named, themselves or by a guarded folder.
  std::set<std::string> named;
};

/// What a new draft must hold to have the files of a draft, a snapshot or, if `picked` is empty,
/// the host.
undo::Changes view_of(const Selection& selection, const std::vector<Work>& picked);

}  // namespace jail::changes
