// The reaper does a pid namespace's work where there is none. It is jail's binary, started anew by
// the supervisor, and is init's parent, outside init's confinement. When init or the supervisor
// dies, or on SIGTERM, it kills every process beneath it and exits.
#pragma once

#include "sandbox/inheritance.h"

namespace jail::sandbox {

constexpr const char* kReaperSubcommand = "__reaper";
/// The descriptors under which it finds init's two channels.
constexpr int kReaperControl = 3;
constexpr int kReaperSockets = 4;

/// It waits for order::ForkInit, and the first report is init's report::Born, or an error. `own` is
/// the reaper's own inheritance; the command's comes with the order.
[[noreturn]] void run_reaper(const Inheritance& own);

}  // namespace jail::sandbox
