// The feature that gives the `docker` client a private container engine; protocol.h describes its
// processes. The supervisor and `jail doctor` use this header, which takes no input itself.
#pragma once

#include <vector>

#include "feature_table.h"
#include "sandbox/checks.h"

namespace jail::containers {

extern const Feature kFeature;

/// For `jail doctor`: what `-p docker` needs of this machine. None of it is required.
std::vector<sandbox::Check> check_machine();

}  // namespace jail::containers
