#include <fcntl.h>
#include <sys/socket.h>

#include <cstring>

#include "cli/parser.h"
#include "features/approvals/commands.h"
#include "features/approvals/host_run_protocol.h"
#include "supervisor/session/listing.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::approvals {
namespace {

using namespace protocol;

std::string receive(int socket, size_t size) {
  std::string bytes(size, '\0');
  const auto read = [&] { return ::recv(socket, bytes.data(), size, MSG_WAITALL); };
  if (size > 0 && sys::retry(read) != static_cast<ssize_t>(size))
    throw sys::Error("the request was dropped");
  return bytes;
}

}  // namespace

/// Runs inside the jail. The supervisor makes every check.
int host_run_command(const cli::Call& call) {
  cli::Parser parser("host-run NAME",
                     "From inside a jail: asks for a host command of the profile.");
  const sys::Strings words = parser.parse(call.words, 1);
  if (words.empty()) throw sys::Error("name a host command", "usage: jail host-run NAME");
  const sys::Fd folder(::open(sys::parent_of(plan::inside_path(kSocket)).c_str(), O_PATH));
  const sys::Fd socket = sys::own(::socket(AF_UNIX, SOCK_STREAM, 0), "make a socket");
  if (!supervisor::reach_socket(socket.get(), folder.get(), sys::name_of(kSocket), false)) {
    throw sys::Error(folder ? "this jail has no host commands" : "this works only inside a jail",
                     "a profile defines them with [[host_command]]");
  }
  ::send(socket.get(), words[0].data(), words[0].size(), MSG_NOSIGNAL);
  ::shutdown(socket.get(), SHUT_WR);
  for (;;) {
    uint32_t size = 0;
    const std::string head = receive(socket.get(), 1 + sizeof size);
    std::memcpy(&size, &head[1], sizeof size);
    const std::string bytes = receive(socket.get(), size);
    if (head[0] == kStatus) return std::stoi(bytes);
    if (head[0] == kRefusal) throw sys::Error(bytes);
    sys::write_all(head[0] == kOutput ? STDOUT_FILENO : STDERR_FILENO, bytes, "the output");
  }
}

}  // namespace jail::approvals
