// `jail clean`: removes stored state that no run uses any more. It runs in the user's terminal. Its
// words are trusted; the content of the private homes is not.
#pragma once

#include "feature_table.h"

namespace jail::cleanup {

extern const Feature kFeature;

}  // namespace jail::cleanup
