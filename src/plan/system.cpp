#include "plan/system.h"

#include <sys/socket.h>

#include "ipc/channel.h"
#include "sys/unix_socket.h"

namespace jail::plan {
namespace {

/// Returns a socket on which `call`, which is bind or connect, has succeeded; or none, with errno.
sys::Fd socket_at(const std::string& path, int (*call)(int, const std::string&)) {
  sys::Fd socket = sys::own(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "make a socket");
  if (call(socket.get(), path) != 0) return {};
  return socket;
}

}  // namespace

std::string flat_name(const std::string& path) {
  std::string name;
  for (const char letter : path.substr(1))
    name += letter == '/' ? "%2f" : letter == '%' ? "%25" : std::string(1, letter);
  return name;
}

sys::Fd listen_for_system(const std::string& path) {
  sys::Fd socket = socket_at(path, sys::bind_unix);
  sys::check(socket ? ::listen(socket.get(), SOMAXCONN) : -1, "listen at", path);
  return socket;
}

std::optional<SystemMounts> fetch_system(const std::string& path) {
  sys::Fd socket = socket_at(path, sys::connect_unix);
  if (!socket) return {};
  return ipc::Channel<bool, SystemMounts>(std::move(socket)).receive();
}

}  // namespace jail::plan
