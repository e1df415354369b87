#include "features/system_layer/feature.h"

namespace jail::system_layer {

const Feature kFeature{};

}  // namespace jail::system_layer
