// Emulates a network namespace under `--isolation landlock`. It runs on the supervisor's seccomp
// listener thread. Every argument comes from the command and is not trusted.
#pragma once

#include <functional>
#include <map>

#include "sandbox/landlock_only/listener_owner.h"
#include "sandbox/landlock_only/tcp_pair.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/seccomp_reply.h"

namespace jail::sandbox {

/// Creates each of the command's sockets, binds it to the loopback device, and keeps a duplicate
/// until the socket is in use. So it can bind and connect the socket itself, with the address that
/// it has checked. The kernel never runs the command's own connect(2), and changing an argument
/// after the check gains nothing.
class SocketEmulator {
 public:
  /// The addresses at which the supervisor itself serves the jail. Each function is called on the
  /// seccomp listener's thread.
  struct VirtualListeners {
    std::function<bool(const TcpAddress&)> has;
    std::function<void(const TcpAddress&, sys::Fd connection)> enter;
    std::function<void(const TcpAddress&)> refused;
  };

  SocketEmulator(const plan::LaunchSpec& spec, VirtualListeners virtual_listeners)
      : virtual_listeners_(std::move(virtual_listeners)), servers_(spec) {}

  /// Makes a socket call for the command; see sandbox::Decider.
  bool decide(const Notification& call, int listener);

 private:
  /// A socket that is neither connected nor listening.
  struct Unused {
    int family;
    int type;
    /// Empty once the socket is bound or old, since a duplicate would keep it open after the
    /// command has closed it.
    sys::Fd copy;
  };

  void make(const Notification& call, const Reply& reply);
  void bind(const Notification& call, const Reply& reply);
  void listen(const Notification& call, const Reply& reply);
  void connect(const Notification& call, const Reply& reply);
  int connect_tcp(int socket, int family, const RawAddress& address);
  int connect_unix(int socket, int type, const RawAddress& address, const Notification& call) const;
  void make_room();

  VirtualListeners virtual_listeners_;
  ListenerOwner servers_;
  TcpPair tcp_pair_;
  std::map<uint64_t, Unused> unused_;  ///< By inode number.
  std::deque<uint64_t> made_;  ///< The same inode numbers, oldest first. Some may be in use by now.
};

}  // namespace jail::sandbox
