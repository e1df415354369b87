// Finds the API gateways that the user's settings name, so that credentials may be sent there too.
// The supervisor runs it while it makes the plan. It reads the user's settings through
// host::read_setting().
#pragma once

#include "features/credentials/settings.h"
#include "host/host_paths.h"

namespace jail::credentials {

/// The URLs that these settings hold. With a `table`, only those in that table of the settings.
policy::List<std::string> gateways_in(const std::vector<policy::Setting>& base_urls,
                                      const host::HostPaths& paths, const sys::Strings& argv,
                                      const std::string* table = nullptr);

/// Fills in the gateways of each credential and login from the user's settings, and turns each
/// `named_by` entry into one for every variable that it names.
void follow_gateways(Broker& broker, const host::HostPaths& paths, const sys::Strings& argv);

}  // namespace jail::credentials
