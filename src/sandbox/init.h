#pragma once

#include <sys/socket.h>

#include <array>

#include "plan/launch_spec.h"
#include "sandbox/channel.h"
#include "sandbox/inheritance.h"
#include "sandbox/landlock.h"

namespace jail::sandbox {

/// The descriptors that init hands over before it is ready.
enum class Handle {
  run_folder,      ///< policy::kRunFolder.
  terminal,        ///< The PTY's master side, if there is a terminal.
  ephemeral_home,  ///< The home, if it is in memory.
  private_parent,  ///< LaunchSpec::private_parent, if there is one.
  // For Covers.
  user_namespace,
  mount_namespace,
  root,
  staging_dir,
  seccomp_listener,  ///< For LaunchSpec::notified_calls, if the kernel gave one.
  count,
};

struct SocketKind {
  int domain;
  int type;
  int protocol;
  bool operator==(const SocketKind&) const = default;
};

/// Makes a socket, and sends it or the errno to the supervisor.
void send_socket(const Channel& sockets, const SocketKind& kind);
void hand_over(const Channel& control, Handle handle, const sys::Fd& fd);
plan::LaunchSpec spec_in(const Message& message);
/// `echo > /dev/stdout` opens the file anew, so Landlock has to know it, with the access it has.
void allow_redirected_files(const Inheritance& inherited, Landlock& landlock);

/// The last step of every back end's init, once it is confined: installs the seccomp filters,
/// serves the supervisor until the command has ended, and returns its wait status.
int serve(const plan::LaunchSpec& spec, const Inheritance& inherited, sys::Fd terminal,
          const Channel& control, const Channel& sockets,
          sys::Fd (*install_listener)(const plan::LaunchSpec&));

}  // namespace jail::sandbox
