#pragma once

#include <sys/socket.h>

#include <array>

#include "plan/launch_spec.h"
#include "sandbox/channel.h"
#include "sandbox/inheritance.h"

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

/// What every run needs. Init sends these unasked, so that the supervisor can set the network up
/// while the root is being built.
constexpr std::array<SocketKind, 4> kFirstSockets = {{
    {AF_NETLINK, SOCK_RAW, 0},
    {AF_INET, SOCK_DGRAM, 0},
    {AF_INET, SOCK_STREAM, 0},
    {AF_INET, SOCK_STREAM, 0},
}};

/// The life of the jail's pid 1: builds the jail, confines itself, runs the command and reaps.
[[noreturn]] void run_init(const Inheritance& inherited, const Channel& control,
                           const Channel& sockets);
/// The same for the level `landlock`, where the keeper has done what comes first.
[[noreturn]] void run_landlock_only_init(const plan::LaunchSpec& spec, const Inheritance& inherited,
                                         const Channel& control, const Channel& sockets);

}  // namespace jail::sandbox
