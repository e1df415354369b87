// The audit log: the supervisor writes a hash-chained record of what a run did, and `jail log`
// shows and verifies it. Much of what is recorded is untrusted text that the command chose.
#pragma once

#include "feature_table.h"

namespace jail::audit {

extern const Feature kFeature;

}  // namespace jail::audit
