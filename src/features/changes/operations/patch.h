// Writes changes as a patch in git's format. The caller's process runs it. A jailed command chose
// the names and the content, so no form of a patch has a byte that can move the cursor or hide a
// line.
#pragma once

#include <string>

#include "features/changes/operations/rows.h"
#include "features/changes/operations/selection.h"

namespace jail::changes {

enum class PatchForm {
  /// For a person: control characters are escaped, and binary content is left out.
  readable,
  /// For `git apply`: what would need escapes goes into a binary patch, after the escaped text.
  /// If some content is not known, `git apply` refuses the whole patch.
  exact,
};

/// What git cannot carry, such as an empty folder or a file outside the work tree, is described in
/// lines that `git apply` passes over.
std::string patch_of(const Selection& selection, const Row& row,
                     PatchForm form = PatchForm::readable);

}  // namespace jail::changes
