// `jail shims`: scripts named after the agents that start them in a jail, and the lines in shells'
// start-up files that put those scripts first on PATH. It runs outside any jail, as the user or as
// root, and trusts their command line and environment.
#pragma once

#include <vector>

#include "feature_table.h"
#include "sandbox/checks.h"

namespace jail::shims {

extern const Feature kFeature;

/// For `jail doctor`: a check for each installed shim's agent, which fails if PATH passes it by.
std::vector<sandbox::Check> check_path();

}  // namespace jail::shims
