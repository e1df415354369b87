// The profile keys for guarded paths and for the snapshots that `jail undo` uses. The supervisor
// runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <cstdint>
#include <string>

#include "policy/key_table.h"
#include "policy/origin.h"

namespace jail::changes {

/// filesystem.monitor.
struct Monitor {
  policy::Sourced<bool> wanted{true};
};

/// filesystem.snapshot and the [snapshots] table. 0 means no limit.
struct Snapshots {
  policy::Sourced<bool> wanted;  ///< If no layer sets it, it is on for agents.
  policy::List<std::string> skip;
  policy::List<std::string> include;
  policy::Sourced<bool> allows_loss;
  policy::Sourced<uint64_t> budget{uint64_t{2} << 30};
  policy::Sourced<uint64_t> max_size{uint64_t{5} << 30};
  policy::Sourced<uint64_t> max_age_ms{uint64_t{14} * 24 * 3600 * 1000};
};

std::span<const policy::Key> keys();

}  // namespace jail::changes
