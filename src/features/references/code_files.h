// Follows a program or a script to what it loads: its interpreter, its packages, and the files that
// its text names. The folder around it is not shown, since that may be any folder of the user's.
// The process that makes the plan runs it. A script may be untrusted; the Follower decides what is
// granted.
#pragma once

#include "features/references/follower.h"

namespace jail::references {

/// True for a file that has the ending of a script, or is executable.
bool is_code(const sys::Resolved& file);
/// True for the name of a log or a database. Shown read-only, it would fail the command that writes
/// it.
bool is_written_file(const std::string& name);

/// Shows the program or script at the absolute `path`, and what it loads.
void follow_code(Follower& follower, const Word& path, const Cause& cause);

}  // namespace jail::references
