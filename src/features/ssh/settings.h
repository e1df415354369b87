// The profile keys that say what the user's ssh agent may sign for the command. The supervisor runs
// this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <cstdint>

#include "policy/host.h"
#include "policy/key_table.h"
#include "policy/origin.h"

namespace jail::ssh {

constexpr uint16_t kSshPort = 22;
constexpr const char* kHostsKey = "ssh.hosts";

/// The [ssh] table.
struct Ssh {
  policy::List<policy::Endpoint> hosts;
  policy::Sourced<bool> sign_commits;

  bool wants_agent() const { return !hosts.empty() || sign_commits.value; }
};

std::span<const policy::Key> keys();

}  // namespace jail::ssh
