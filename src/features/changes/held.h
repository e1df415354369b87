// Tells the user which changes to guarded paths were held for review. The supervisor and this
// feature's subcommands call it. A jailed command chose the paths, so they are not trusted.
#pragma once

#include <string>

#include "features/changes/guard/settlement.h"

namespace jail::changes {

/// `path` from the project's root if it lies there, else from "~".
std::string show_path(const host::User& user, const std::string& project, const std::string& path);

/// Names the guarded paths that new commits change.
void report_committed(const sys::Strings& names);

/// Tells the user what was held or refused. Returns the paths that are held.
sys::Strings report_settlement(const host::User& user, const std::string& project,
                               const guard::Settlement& settlement, bool after_crash);

}  // namespace jail::changes
