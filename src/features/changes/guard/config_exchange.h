// Keeps git's configuration and the command's private copy of it in step, while git may be writing
// either. It runs in the supervisor. The copy is untrusted, so only harmless keys are carried to
// the host.
#pragma once

#include "features/changes/guard/ledger.h"

namespace jail::changes::guard {

struct Exchanged {
  bool shadow_changed = false;
  /// git was writing the copy, so the host's changes have to be brought in again.
  bool unfinished = false;
};

/// Carries harmless changes from the copy to the host, and the host's changes the other way.
Exchanged exchange_config(Shadow& shadow, const Ledger& ledger, const Rules& rules,
                          bool command_runs);

}  // namespace jail::changes::guard
