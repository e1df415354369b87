#pragma once

#include <string>
#include <vector>

#include "host/grant.h"
#include "policy/policy.h"

/// Grants that lead to a driver or a daemon rather than to files.
namespace jail::toolchains {

/// The nodes of each kind of device that this host has, and what their drivers read in /sys.
std::vector<host::Grant> device_grants(const policy::List<Device>& devices);

/// Hides what /sys keeps for root in those devices' folders, such as their memory and firmware.
void hide_device_registers(policy::Policy& policy);

/// What to tell the user if this socket's daemon acts on the host for its clients, or "".
std::string socket_warning(const host::Grant& grant);

}  // namespace jail::toolchains
