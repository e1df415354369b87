// Names paths in notices, and tells the user which changes to guarded paths were held for review.
// The supervisor and this feature's subcommands call it. A jailed command chose the paths, so they
// are not trusted.
#pragma once

#include <string>

#include "features/changes/guard/settlement.h"
#include "terminal/messages.h"

namespace jail::changes {

/// `path` relative to the project if it lies there, and otherwise with the home shortened to "~".
std::string show_path(const host::User& user, const std::string& project, const std::string& path);
sys::Strings show_paths(const host::User& user, const std::string& project,
                        const sys::Strings& paths);

/// Prints `text` and an abridged list of `names`, unless there are none.
void report_names(terminal::Tone tone, const std::string& text, const sys::Strings& names,
                  const sys::Strings& details = {});

/// Names the guarded paths that new commits change.
void report_committed(const sys::Strings& names);

/// Tells the user what was held or refused. Returns the paths that are held.
sys::Strings report_settlement(const host::User& user, const std::string& project,
                               const guard::Settlement& settlement, bool after_crash);

}  // namespace jail::changes
