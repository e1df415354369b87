// Describes the jail to runsc, as the config.json of an OCI bundle. The mounts are made and masked
// on the host's kernel as at full isolation, so nothing here is what keeps a file from the command.
// The supervisor and the bridge use it, with a LaunchSpec that they trust.
#pragma once

#include "plan/launch_spec.h"

namespace jail::sandbox::gvisor {

// These paths are in the jail's /run on the host's kernel. The command has a /run of gVisor's.
constexpr const char* kRunsc = "/run/runsc";
/// Where the granted Unix sockets are mounted.
constexpr const char* kGrantedSockets = "/run/sockets";
/// The bundle, and runsc's state. Only the bridge and runsc have this mount.
constexpr const char* kBundle = "/run/bundle";

/// Whether the jail is to run gVisor.
bool has_runsc(const plan::LaunchSpec& spec);

/// Whether `path` lies in a tmpfs of gVisor's. A checkpoint holds such files, and the host's kernel
/// does not see them.
bool is_in_guest_memory(const plan::LaunchSpec& spec, std::string_view path);

std::string oci_config(const plan::LaunchSpec& spec);

}  // namespace jail::sandbox::gvisor
