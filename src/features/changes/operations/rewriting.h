#pragma once

#include "features/changes/operations/selection.h"
#include "features/changes/undo/rewrite.h"

namespace jail::changes {

/// Says what a plan leaves alone. True if that is nothing that the user would miss.
bool report_gaps(const Selection& selection, const undo::Rewrite& plan, const std::string& verb);

/// Makes the record's changes as `jail VERB`, and says how to take them back. True if all were
/// made.
bool rewrite(const Selection& selection, undo::Record& record, const std::string& verb);

}  // namespace jail::changes
