// Writes podman's configuration for one engine. The supervisor runs it, on the plan. None of it is
// a protection, since the engine can ignore it.
#pragma once

#include "features/containers/programs.h"
#include "features/containers/protocol.h"

namespace jail::containers {

/// Adds the files and the variables. `authorities` are the certificates that the command trusts, or
/// "" if the run opens no TLS.
void configure_engine(const Programs& programs, const std::string& authorities, StartEngine& order);

}  // namespace jail::containers
