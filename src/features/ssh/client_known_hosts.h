// Filters the user's known_hosts for the jail, so that it names no server that the run cannot
// reach. The supervisor runs it, and the file is trusted.
#pragma once

#include <string>

#include "policy/network.h"
#include "sys/text.h"

namespace jail::ssh {

/// The entries of a known_hosts file for the hosts that `network` allows, with other hosts' names
/// and all comments taken out. A hashed name or a pattern cannot be judged by itself, so it is
/// tried against `wanted`, which holds known names and patterns of them.
std::string select_known_hosts(const std::string& text, const policy::Network& network,
                               const sys::Strings& wanted);

}  // namespace jail::ssh
