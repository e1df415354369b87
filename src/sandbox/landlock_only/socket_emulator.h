#pragma once

#include <functional>
#include <map>

#include "sandbox/landlock_only/listener_owner.h"
#include "sandbox/landlock_only/reply.h"
#include "sandbox/landlock_only/tcp_pair.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox {

/// Stands in for a network namespace at the level `landlock`. It makes each of the command's
/// sockets, ties it to loopback, and keeps a copy until the socket is in use. So it can bind and
/// connect the socket itself, with the address that it has judged: no connect of the command's ever
/// runs, and nothing is gained by changing an argument meanwhile.
class SocketEmulator {
 public:
  /// What the supervisor serves to the jail. Each is called on the listener's thread.
  struct VirtualListeners {
    std::function<bool(const TcpAddress&)> has;
    std::function<void(const TcpAddress&, sys::Fd connection)> enter;
    std::function<void(const TcpAddress&)> refused;
  };

  SocketEmulator(const plan::LaunchSpec& spec, VirtualListeners virtual_listeners)
      : virtual_listeners_(std::move(virtual_listeners)), servers_(spec) {}

  /// A SeccompListener::Decider.
  bool decide(const Notification& call, int listener);

 private:
  /// A socket that is neither connected nor listening.
  struct Unused {
    int family;
    int type;
    sys::Fd
        copy;  ///< Empty where keeping it would do harm, as the command may have closed its own.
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
  std::deque<uint64_t> made_;  ///< The same numbers, oldest first, and some that are in use.
};

}  // namespace jail::sandbox
