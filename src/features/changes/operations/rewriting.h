// The step that apply and undo share: changing the project's files so that it can be taken back.
// The caller's process runs it. The changes come from a jailed command and are not trusted.
#pragma once

#include <string>

#include "features/changes/operations/selection.h"
#include "features/changes/undo/rewrite.h"

namespace jail::changes {

struct Rewritten {
  std::string undo_id;    ///< The session to undo to take it back. Empty if nothing was changed.
  sys::Strings problems;  ///< Describes the changes that could not be made.
};

/// True if the plan leaves nothing alone that the user would miss.
bool is_complete(const undo::Rewrite& plan);

/// Makes the record's changes, and labels it `jail VERB`. Those that fail are taken out of it.
Rewritten rewrite(const Selection& selection, undo::Record& record, const std::string& verb);

}  // namespace jail::changes
