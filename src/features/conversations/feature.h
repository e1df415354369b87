// Brings an agent's conversations and memory for this project in, and back on request. The
// supervisor copies them in, and `jail apply` copies them back. The private home is untrusted.
#pragma once

#include "feature_table.h"

namespace jail::conversations {

extern const Feature kFeature;

}  // namespace jail::conversations
