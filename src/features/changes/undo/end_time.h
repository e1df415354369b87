// The timestamp that closes an undo record. The supervisor and the subcommands that rewrite the
// project take it; its only inputs are the system's clocks.
#pragma once

#include <chrono>
#include <thread>

#include "features/changes/undo/disk.h"

namespace jail::changes::undo {

/// The present, as a time that every later change to a file is past. Files get their times from a
/// clock that lags by up to a tick, so this waits for it.
inline int64_t end_time() {
  constexpr int kMaxMilliseconds = 100;  // The clock may be set back meanwhile.
  const int64_t now = clock_now();
  for (int waited = 0; waited < kMaxMilliseconds / 20; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return now;
}

}  // namespace jail::changes::undo
