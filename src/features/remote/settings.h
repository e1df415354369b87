// The profile keys for running on another machine. The supervisor runs this while it loads
// profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::remote {

constexpr const char* kOnKey = "remote.on";

struct RemoteSettings {
  policy::Sourced<std::string> on;  ///< A URL, or "" for this machine.
};

/// remote.on, and the keys of every transport.
std::span<const policy::Key> keys();
std::span<const policy::Option> options();

}  // namespace jail::remote
