#include "features/restrictions/feature.h"

namespace jail::restrictions {

const Feature kFeature{};

}  // namespace jail::restrictions
