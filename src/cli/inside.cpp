#include "cli/inside.h"

#include <sys/socket.h>

#include "plan/launch_spec.h"
#include "sys/unix_socket.h"

namespace jail::cli {

sys::Fd connect_to_supervisor(const char* usual_path) {
  const std::string path = plan::inside_path(usual_path);
  sys::Fd socket = sys::own(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "make a socket");
  sys::check(sys::connect_unix(socket.get(), path), "reach", path);
  return socket;
}

}  // namespace jail::cli
