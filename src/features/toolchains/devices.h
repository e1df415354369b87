#pragma once

#include <string>
#include <vector>

#include "features/toolchains/settings.h"
#include "host/grant.h"
#include "plan/contribution.h"

/// Grants that lead to a driver or a daemon rather than to files.
namespace jail::toolchains {

/// Grants the nodes of each kind of device that this host has, and what their drivers read in /sys.
/// Hides what /sys keeps for root in those folders, such as a device's memory and firmware.
void add_devices(const policy::List<Device>& devices, plan::Contribution& out);

}  // namespace jail::toolchains
