// `jail profiles` and `jail trust`: lists, checks and imports profiles, and accepts a project's.
#pragma once

#include "feature_table.h"

namespace jail::profiles {

extern const Feature kFeature;

}  // namespace jail::profiles
