// Brings an agent's conversations and memory for this project in, and back on request.
#pragma once

#include "feature_table.h"

namespace jail::conversations {

extern const Feature kFeature;

}  // namespace jail::conversations
