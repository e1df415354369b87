#include "features/containers/feature.h"

namespace jail::containers {

const Feature kFeature{};

}  // namespace jail::containers
