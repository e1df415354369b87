#include "features/conversations/feature.h"

namespace jail::conversations {

const Feature kFeature{};

}  // namespace jail::conversations
