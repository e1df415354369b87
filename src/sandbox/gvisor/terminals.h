// Keeps a PTY of the host's and one of gVisor's alike. gVisor's does the echo, the line editing and
// the signals. The host's passes every byte, and shows the other's modes to the supervisor. The
// bridge trusts nothing in the guest's modes, which only it and the supervisor read.
#pragma once

#include "sandbox/gvisor/streams.h"

namespace jail::sandbox::gvisor {

/// For the bridge: tells the guest of modes and a size that were set on the master side. True if
/// there were new modes.
bool send_outer_settings(Stream& terminal, Link& link);
void show_inner_modes(const Stream& terminal, const frame::TerminalModes& modes);

/// For the guest: tells the bridge of modes that a program has set.
void send_inner_modes(Stream& terminal, Link& link);
void apply_outer_modes(const Stream& terminal, const frame::TerminalModes& modes);

}  // namespace jail::sandbox::gvisor
