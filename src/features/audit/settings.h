// The profile keys of the audit log. The supervisor runs this while it loads profiles, which may
// come from an untrusted project.
#pragma once

#include <cstdint>
#include <string>

#include "policy/key_table.h"
#include "policy/origin.h"

namespace jail::audit {

/// The [audit] table.
struct Audit {
  policy::Sourced<bool> enabled{true};
  policy::Sourced<bool> required;
  policy::Sourced<bool> programs{true};
  policy::Sourced<bool> files;
  policy::Sourced<std::string> syslog;  ///< The socket, or "".
  policy::Sourced<uint64_t> keep_days{30};
  policy::Sourced<uint64_t> max_megabytes{32};  ///< For each kind of event in one log.

  bool is_on() const { return enabled.value || required.value; }
};

std::span<const policy::Key> keys();

}  // namespace jail::audit
