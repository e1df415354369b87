#include "supervisor/session/screen_process.h"

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <utility>

#include "sandbox/inheritance.h"
#include "sys/fd.h"
#include "terminal/screen.h"

namespace jail::supervisor {
namespace {

using FrameType = Frame::Type;

constexpr size_t kMaxFrameSize = size_t{64} << 20;
constexpr rlim_t kMaxMemory = rlim_t{512} << 20;

template <class Byte, class Call>
bool move_all(Byte* bytes, size_t size, Call call) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = sys::retry([&] { return call(bytes + done, size - done); });
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

void confine() {
  sandbox::close_all_but({STDIN_FILENO});
  const rlimit memory{kMaxMemory, kMaxMemory};
  ::setrlimit(RLIMIT_DATA, &memory);
  ::prctl(PR_SET_DUMPABLE, 0);
  scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_KILL_PROCESS);
  for (const int call : {SCMP_SYS(recvfrom), SCMP_SYS(sendto), SCMP_SYS(brk), SCMP_SYS(mmap),
                         SCMP_SYS(mremap), SCMP_SYS(munmap), SCMP_SYS(exit_group)}) {
    ::seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
  }
  // malloc looks at a file in /proc before it gives memory back.
  ::seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(openat), 0);
  if (::seccomp_load(filter) != 0) ::_exit(1);
  ::seccomp_release(filter);
}

}  // namespace

bool Frame::send(int socket) {
  header.size = static_cast<uint32_t>(bytes.size());
  const std::string all = std::string(reinterpret_cast<char*>(&header), sizeof header) + bytes;
  return move_all(all.data(), all.size(), [&](const char* from, size_t size) {
    return ::send(socket, from, size, MSG_NOSIGNAL);
  });
}

bool Frame::receive(int socket) {
  const auto read = [&](char* to, size_t size) { return ::recv(socket, to, size, 0); };
  if (!move_all(reinterpret_cast<char*>(&header), sizeof header, read) ||
      header.size > kMaxFrameSize) {
    return false;
  }
  bytes.resize(header.size);
  return move_all(bytes.data(), bytes.size(), read);
}

int serve_screen() {
  confine();
  terminal::Screen screen({});
  std::string answers;
  for (Frame frame; frame.receive(STDIN_FILENO);) {
    const auto [type, size, first, second] = frame.header;
    if (type == FrameType::output) screen.feed(frame.bytes);
    if (type == FrameType::output_to_answer) answers += screen.feed(frame.bytes);
    if (type == FrameType::resize)
      screen.resize({static_cast<int>(first), static_cast<int>(second)});
    if (type < FrameType::answers) continue;
    if (type == FrameType::answers) frame.bytes = std::exchange(answers, {});
    if (type == FrameType::scrolled) frame.bytes = std::to_string(screen.scrolled());
    if (type == FrameType::text)
      frame.bytes = screen.text({first, (second & 1) != 0, (second & 2) != 0});
    if (type == FrameType::paint) {
      frame.bytes =
          screen.paint(static_cast<terminal::Screen::Layer>(first), static_cast<int>(second));
    }
    frame.send(STDIN_FILENO);
  }
  ::_exit(0);
}

}  // namespace jail::supervisor
