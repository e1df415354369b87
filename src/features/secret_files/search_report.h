// Tells the user what the search for secrets has found: in one line at the start of a run, and in
// full in `jail explain`. A command may have chosen the names of the files.
#pragma once

#include "features/secret_files/search.h"
#include "plan/explanation.h"

namespace jail::secret_files {

/// `path` as a message names it: from the project's root, or else in full.
std::string name_for_user(const plan::PartialPlan& plan, const std::string& path);

/// Prints how many files are hidden, and how to show one.
void announce_hidden(const plan::PartialPlan& plan, const Secrets& secrets);

void explain_findings(const plan::Plan& plan, plan::Explanation& explanation);

}  // namespace jail::secret_files
