// Widens a running session when the user says so: domains, paths, ports, and commands that run
// outside the jail. The supervisor runs it. The user's answers are trusted; the command's requests
// are not.
#pragma once

#include "feature_table.h"

namespace jail::approvals {

extern const Feature kFeature;

}  // namespace jail::approvals
