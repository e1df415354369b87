#include "cli/inside.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "plan/launch_spec.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::cli {

sys::Fd connect_to_supervisor(const char* usual_path) {
  const std::string path = plan::inside_path(usual_path);
  sockaddr_un address{.sun_family = AF_UNIX};
  // Without mounts the run folder is in the user's state, whose path may be too long for an
  // address.
  const sys::Fd folder =
      path.size() < sizeof address.sun_path ? sys::Fd() : sys::open_directory(sys::parent_of(path));
  (folder ? sys::join_path(sys::proc_path(folder.get()), sys::name_of(path)) : path)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  sys::Fd socket = sys::own(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "make a socket");
  sys::check(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
             "reach", path);
  return socket;
}

}  // namespace jail::cli
