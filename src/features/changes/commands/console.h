// What the subcommands of this feature share: their words, their questions and their output. It
// runs in the user's terminal. Paths come from a jailed command and are escaped when printed.
#pragma once

#include <string>
#include <vector>

#include "cli/parser.h"
#include "features/changes/operations/rewritten.h"
#include "features/changes/operations/rows.h"

namespace jail::changes {

/// Shows progress and notices on stderr.
Observer& console_observer();

/// Adds -C, parses `[SESSION] [-- PATH...]`, and opens the project.
Selection parse_selection(cli::Parser& parser, const sys::Strings& words);

/// Asks, unless `yes`. Throws if there is no terminal to ask on.
bool confirm_these(const std::string& verb, bool yes);

std::string title_of(const Work& work);
/// A table in which git's directory, and a large folder that is new or gone, take one line each.
std::string list_rows(const Selection& selection, Rows rows);
/// Each path as Selection::show() gives it.
sys::Strings show_all(const Selection& selection, const sys::Strings& paths);

/// Says what failed, and how to take the rest back.
void report_rewritten(const Rewritten& rewritten);
/// Names the other sessions whose work waits for review.
void mention_waiting(const Selection& selection, const std::vector<Work>& picked);

}  // namespace jail::changes
