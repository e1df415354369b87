// Grants the GPU's device nodes when a profile asks for them. It runs in the process that makes the
// plan, and reads only /dev and /sys, which it trusts.
#pragma once

#include <string>
#include <vector>

#include "features/toolchains/settings.h"
#include "host/grant.h"
#include "plan/contribution.h"

namespace jail::toolchains {

/// Grants the nodes of each kind of device that this host has, and the folders in /sys that their
/// libraries read. Hides the files there that only root can read, such as a device's memory and
/// firmware.
void add_devices(const policy::List<Device>& devices, plan::Contribution& out);

}  // namespace jail::toolchains
