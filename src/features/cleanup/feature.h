// `jail clean`: removes stored state that no run uses any more.
#pragma once

#include "feature_table.h"

namespace jail::cleanup {

extern const Feature kFeature;

}  // namespace jail::cleanup
