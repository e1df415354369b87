// The methods of the control socket that widen a session or answer its questions. docs/formats.md
// is their reference. The supervisor runs them for a client outside the jail, and checks the form
// of its parameters.
#pragma once

#include <span>

#include "supervisor/session/call.h"

namespace jail::approvals {

std::span<const supervisor::Method> methods();

}  // namespace jail::approvals
