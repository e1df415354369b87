// Finds the answers, such as "don't ask again", that a run has written to a guarded file or in a
// draft, for conversations/answers.h. The supervisor runs it. The files' text is untrusted.
#pragma once

#include "features/changes/guard/records.h"
#include "plan/plan.h"

namespace jail::changes {

/// Takes the answers of the killed runs in this private home, and notes where those of this run
/// will be. Hold the result while the run lasts. `root` is the jail's.
sys::Fd expect_answers(const plan::Plan& plan, int root);
/// Once the run has ended: takes the answers in what the guard has held for it.
void keep_held_answers(const plan::Plan& plan, const std::string& project,
                       const std::vector<guard::Change>& held);
/// After that: takes the answers in its draft.
void keep_drafted_answers(const plan::Plan& plan);

}  // namespace jail::changes
