// Tells the command's listening sockets from those of other programs on the machine, under
// `--isolation landlock`. It runs in the supervisor. The command chooses the sockets' names and
// paths, so those are not trusted.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "plan/launch_spec.h"
#include "sandbox/landlock_only/socket_address.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// True if every socket that listens on this TCP port is held by a descendant of `top`, or if none
/// listens.
bool is_port_within(pid_t top, uint16_t port);

/// Without namespaces, the command shares loopback, the file system and abstract socket names with
/// the host. This records which listeners are the command's, by their inode numbers.
class ListenerOwner {
 public:
  enum class Owner { nobody, command, host };

  explicit ListenerOwner(const plan::LaunchSpec& spec);

  // Each of these records a socket that the command is about to listen on.
  void add_tcp(uint64_t socket);
  void add_abstract(int socket, const std::string& name, int type);
  /// `file` is what the socket's path leads to now.
  void add_file(sys::Fd file, int type);

  /// Who would get a connection to this loopback address.
  Owner owner_of(const TcpAddress& address) const;
  bool has_abstract(const std::string& name, int type) const;
  /// Also true for the supervisor's sockets, and for those that the LaunchSpec grants.
  bool has_file(int file) const;

 private:
  std::set<uint64_t> open_abstract() const;

  const plan::LaunchSpec& spec_;
  std::deque<uint64_t> tcp_;
  std::map<std::pair<std::string, int>, uint64_t> abstract_;
  /// An epoll set of the abstract sockets. The kernel removes each from it when the command closes
  /// it. /proc/net/unix cannot be used, as a name with a newline can forge a row.
  sys::Fd open_;
  // Held open, so that no other file gets their inode numbers.
  std::vector<sys::Fd> granted_;
  std::deque<sys::Fd> files_;
};

}  // namespace jail::sandbox
