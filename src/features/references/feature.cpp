#include "features/references/feature.h"

namespace jail::references {

const Feature kFeature{};

}  // namespace jail::references
