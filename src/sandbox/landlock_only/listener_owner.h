#pragma once

#include <deque>
#include <map>

#include <set>
#include "plan/launch_spec.h"
#include "sandbox/landlock_only/socket_address.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// True if all that listens on this TCP port is held by processes beneath `top`, or nothing does.
bool is_port_within(pid_t top, uint16_t port);

/// Tells the listening sockets that the command may reach from the host's, with which they share
/// loopback, the file system and the abstract names. Sockets go by their inode numbers.
class ListenerOwner {
 public:
  enum class Owner { nobody, command, host };

  explicit ListenerOwner(const plan::LaunchSpec& spec);

  // Each is for a socket of the command's that is about to listen.
  void add_tcp(uint64_t socket);
  void add_abstract(int socket, const std::string& name, int type);
  /// `file` is what the socket's path leads to now.
  void add_file(sys::Fd file, int type);

  /// Who would get a connection to this loopback address.
  Owner owner_of(const TcpAddress& address) const;
  bool has_abstract(const std::string& name, int type) const;
  /// True also for the supervisor's sockets, and for those that the plan grants.
  bool has_file(int file) const;

 private:
  std::set<uint64_t> open_abstract() const;

  const plan::LaunchSpec& spec_;
  std::deque<uint64_t> tcp_;
  std::map<std::pair<std::string, int>, uint64_t> abstract_;
  /// An epoll set with those sockets, which each leaves when the command closes it. /proc/net/unix
  /// would not do, as a name with a newline can forge a row.
  sys::Fd open_;
  // Held open, so that no other file gets their inode numbers.
  std::vector<sys::Fd> granted_;
  std::deque<sys::Fd> files_;
};

}  // namespace jail::sandbox
