#include "features/references/feature.h"

#include "features/references/settings.h"

namespace jail::references {

const Feature kFeature{
    .keys = keys,
};

}  // namespace jail::references
