#pragma once

#include "features/credentials/settings.h"
#include "host/host_paths.h"

namespace jail::credentials {

/// Fills in the gateways of each credential and login from the user's settings, and turns each
/// `named_by` entry into one for every variable that it names.
void follow_gateways(Broker& broker, const host::HostPaths& paths, const sys::Strings& argv);

}  // namespace jail::credentials
