// The profile keys of the briefing, which tells an agent what its jail allows. The supervisor runs
// this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::briefing {

struct Briefing {
  policy::Sourced<bool> enabled{true};
  policy::Paths files;  ///< Where an agent looks for its user's instructions.
};

std::span<const policy::Key> keys();

}  // namespace jail::briefing
