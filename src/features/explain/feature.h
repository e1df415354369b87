// The subcommands `jail explain`, `jail why` and `jail learn`: what a run gets, by which rule, and
// what it lacked. In the supervisor, this feature also answers the untrusted questions that
// `jail why` sends from inside the jail.
#pragma once

#include "feature_table.h"

namespace jail::explain {

extern const Feature kFeature;

}  // namespace jail::explain
