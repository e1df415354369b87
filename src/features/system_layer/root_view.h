// Sets up what root sees and may do. Root has the jail's processes and network, and a copy of its
// mounts and masks in which only the layer and the in-memory folders are writable. It has no
// capability. sudo's helper and its children run this. The order is trusted, except for the request
// in it and for what a path leads to in the jail.
#pragma once

#include "features/system_layer/sudo_protocol.h"
#include "sandbox/seccomp.h"

namespace jail::system_layer {

/// True for the only kinds of descriptor that root is given.
bool is_pipe_or_pty(int fd);

/// Moves this process into root's namespaces, under the jail's limits. Its next child is in the
/// jail's pid namespace.
void enter_root_view(const RootOrder& order);
/// Drops every capability, and enforces Landlock.
void confine_root(const RootOrder& order);
/// Installs the seccomp filters. Returns the listener for answer_root_call(), if the kernel gives
/// one.
sys::Fd filter_root(const RootOrder& order);

}  // namespace jail::system_layer
