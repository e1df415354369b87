#include "features/editors/feature.h"

namespace jail::editors {

const Feature kFeature{};

}  // namespace jail::editors
