#include "features/mcp_servers/stand_in.h"

#include <poll.h>

#include <array>
#include <csignal>
#include <thread>

#include "cli/inside.h"
#include "ipc/channel.h"

namespace jail::mcp_servers::stand_in {
namespace {

/// True if a call that has just failed on `fd` is worth repeating. The agent may have made its
/// streams non-blocking.
bool can_go_on(int fd, short events) {
  pollfd wait{.fd = fd, .events = events};
  return errno == EINTR || (errno == EAGAIN && ::poll(&wait, 1, -1) != 0);
}

/// Returns when either side is closed.
void copy_stream(int from, int to) {
  std::array<char, 65536> bytes;
  for (;;) {
    const ssize_t size = ::read(from, bytes.data(), bytes.size());
    if (size == 0 || (size < 0 && !can_go_on(from, POLLIN))) return;
    for (ssize_t done = 0; done < size;) {
      const ssize_t count = ::write(to, bytes.data() + done, size - done);
      if (count < 0 && !can_go_on(to, POLLOUT)) return;
      done += std::max<ssize_t>(count, 0);
    }
  }
}

}  // namespace

int run(const cli::Call& call) {
  if (call.words.size() != 1) throw sys::Error("name one MCP server");
  std::signal(SIGPIPE, SIG_IGN);
  const ipc::Channel<Request, Reply> supervisor(cli::connect_to_supervisor(kSocket));
  supervisor.send({call.words[0]});
  while (auto reply = supervisor.receive()) {
    if (const auto* refusal = std::get_if<sys::Error>(&*reply)) throw *refusal;
    if (const auto* ended = std::get_if<Ended>(&*reply)) return ended->code;
    Started& pipes = std::get<Started>(*reply);
    std::thread([input = std::move(pipes.input)] {
      copy_stream(STDIN_FILENO, input.get());
    }).detach();
    copy_stream(pipes.output.get(), STDOUT_FILENO);
  }
  throw sys::Error("jail closed the connection without an answer",
                   "try again: too many requests may be waiting");
}

}  // namespace jail::mcp_servers::stand_in
