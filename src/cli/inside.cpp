#include "cli/inside.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "plan/launch_spec.h"
#include "sys/files.h"

namespace jail::cli {

std::string ask_supervisor(const char* usual_path, std::string_view request) {
  const std::string socket = plan::inside_path(usual_path);
  std::signal(SIGPIPE, SIG_IGN);
  const sys::Fd fd = sys::own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket");
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  sys::check(::connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "reach",
             socket);
  sys::write_all(fd.get(), request, socket);
  ::shutdown(fd.get(), SHUT_WR);
  return sys::read_all(fd.get(), socket);
}

}  // namespace jail::cli
