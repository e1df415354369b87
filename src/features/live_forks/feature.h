// The supervisors' part of `jail fork --live`: one saves its paused processes, and the other starts
// from them. Both are the user's own and trust each other. Only gVisor reads the saved processes,
// which stay in memory.
#pragma once

#include "feature_table.h"

namespace jail::live_forks {

extern const Feature kFeature;

}  // namespace jail::live_forks
