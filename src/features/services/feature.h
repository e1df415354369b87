// Keeps servers running beside the command, in its jail or in one of their own.
#pragma once

#include "feature_table.h"

namespace jail::services {

extern const Feature kFeature;

}  // namespace jail::services
