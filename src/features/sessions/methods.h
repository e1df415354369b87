// The methods of the control socket that watch and drive a session. The supervisor runs them for
// the user. docs/formats.md is their reference.
#pragma once

#include "supervisor/session/call.h"

namespace jail::sessions {

std::span<const supervisor::Method> process_methods();
std::span<const supervisor::Method> terminal_methods();

}  // namespace jail::sessions
