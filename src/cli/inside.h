// Connects a subcommand that runs inside a jail to the supervisor, which trusts nothing that it
// sends.
#pragma once

#include "sys/fd.h"

namespace jail::cli {

/// From inside a jail: connects to one of the supervisor's sockets in plan::kRunFolder, for an
/// ipc::Channel. Throws sys::Error.
sys::Fd connect_to_supervisor(const char* usual_path);

}  // namespace jail::cli
