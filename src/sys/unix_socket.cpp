#include "sys/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::sys {
namespace {

int call_with_address(int (*call)(int, const sockaddr*, socklen_t), int socket, std::string path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  Fd folder;
  if (path.size() >= sizeof address.sun_path) {
    folder.reset(::open(parent_of(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return -1;
    path = join_path(proc_path(folder.get()), name_of(path));
  }
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return -1;
  }
  path.copy(address.sun_path, path.size());
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

int bind_unix(int socket, const std::string& path) {
  return call_with_address(::bind, socket, path);
}

int connect_unix(int socket, const std::string& path) {
  return call_with_address(::connect, socket, path);
}

}  // namespace jail::sys
