// A private container engine for the `docker` client.
#pragma once

#include "feature_table.h"

namespace jail::containers {

extern const Feature kFeature;

}  // namespace jail::containers
