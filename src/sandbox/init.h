// The steps that every back end's init shares. Init takes orders only from the supervisor.
#pragma once

#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"
#include "sandbox/landlock.h"
#include "sandbox/messages.h"

namespace jail::sandbox {

/// Makes a socket, and sends it or the errno to the supervisor.
void send_socket(const SocketChannel::Peer& sockets, const SocketKind& kind);
void hand_over(const InitChannel& control, Handle handle, sys::Fd fd);
/// `echo > /dev/stdout` opens the file anew, so Landlock has to know it, with the access it has.
void allow_redirected_files(const Inheritance& inherited, Landlock& landlock);

/// The last step of every back end's init, once it is confined: installs the seccomp filters,
/// serves the supervisor until the command has ended, and returns its wait status.
int serve(const plan::LaunchSpec& spec, const Inheritance& inherited, sys::Fd terminal,
          const InitChannel& control, const SocketChannel::Peer& sockets,
          sys::Fd (*install_listener)(const plan::LaunchSpec&));

}  // namespace jail::sandbox
