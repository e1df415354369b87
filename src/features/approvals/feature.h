// Widens a running session when the user says so: hosts, paths, ports, and commands that run
// outside the jail.
#pragma once

#include "feature_table.h"

namespace jail::approvals {

extern const Feature kFeature;

}  // namespace jail::approvals
