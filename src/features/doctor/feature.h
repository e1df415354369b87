// `jail doctor`: checks that this machine can run a jail.
#pragma once

#include "feature_table.h"

namespace jail::doctor {

extern const Feature kFeature;

}  // namespace jail::doctor
