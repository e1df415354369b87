// The steps that init shares in every back end. Init is the first process in the jail and the
// command's parent. It takes orders only from the supervisor, and trusts them.
#pragma once

#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"
#include "sandbox/landlock.h"
#include "sandbox/messages.h"
#include "sandbox/monitor/process.h"
#include "sandbox/seccomp_rules.h"

namespace jail::sandbox {

/// Makes a socket, and sends it or the errno to the supervisor.
void send_socket(const SocketChannel::Peer& sockets, const SocketKind& kind);
void hand_over(const InitChannel& control, Handle handle, sys::Fd fd);
/// Adds a Landlock rule for each redirected standard stream, with the access that its descriptor
/// already has. `echo > /dev/stdout` reopens the file, which Landlock would otherwise deny.
void allow_redirected_files(const Inheritance& inherited, Landlock& landlock);

/// Adds the rules that send calls to the seccomp listener. `binds` is as for add_write_rules().
void add_notified_calls(const plan::LaunchSpec& spec, bool binds, SeccompRules& rules);

/// The last step of every back end's init, once it is confined: installs the seccomp filters,
/// serves the supervisor until the command has ended, and returns its wait status.
int serve(const plan::LaunchSpec& spec, const Inheritance& inherited, sys::Fd terminal,
          const InitChannel& control, const SocketChannel::Peer& sockets,
          const monitor::Process& monitor, sys::Fd (*install_listener)(const plan::LaunchSpec&));

}  // namespace jail::sandbox
