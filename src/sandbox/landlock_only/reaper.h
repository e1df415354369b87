// The reaper cleans up a jail that has no pid namespace. It is jail's binary, executed anew by the
// supervisor, and is init's parent, outside init's confinement. When init or the supervisor dies,
// or on SIGTERM, it kills all its descendants and exits. Its one order comes from the supervisor
// and is trusted.
#pragma once

#include "sandbox/inheritance.h"

namespace jail::sandbox {

constexpr const char* kReaperSubcommand = "__reaper";
/// The descriptor numbers at which the reaper inherits init's two channels.
constexpr int kReaperControl = 3;
constexpr int kReaperSockets = 4;

/// The reaper's main function. It waits for order::ForkInit. The first report is then report::Born
/// from init, or an error. `own` describes the reaper itself; the command's Inheritance comes with
/// the order.
[[noreturn]] void run_reaper(const Inheritance& own);

}  // namespace jail::sandbox
