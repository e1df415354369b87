// Remembers the user's answers, such as "don't ask again", which an agent writes to a guarded file
// of the project. They go into the settings in the private home, which the command can write
// anyway, so they give it nothing new and never reach the user's machine. The supervisor runs this,
// and the entries are untrusted.
#pragma once

#include "plan/plan.h"

namespace jail::conversations {

/// The project's files in which the agent keeps answers. None without a private home that lasts.
sys::Strings answer_files(const plan::Plan& plan);
/// Notes the entries that a held or drafted change to such a file adds.
void remember_answers(const plan::Plan& plan, const std::string& path, const std::string& before,
                      const std::string& after);

/// At the start: adds them to the private home's settings, which seeding may have replaced.
void restore_answers(const plan::Plan& plan, int home);
/// At the end: forgets those that were taken out of these settings during the run.
void forget_removed_answers(const plan::Plan& plan, int home);

}  // namespace jail::conversations
