// Profiles and variables that a feature has found in the user's own settings, and that are added to
// the request. The process that makes the plan trusts them.
#pragma once

#include "sys/environment.h"
#include "sys/text.h"

namespace jail::plan {

struct Implied {
  sys::Strings profiles;       ///< As if they were named with --profile.
  sys::Environment variables;  ///< As if the user had set them.
};

}  // namespace jail::plan
