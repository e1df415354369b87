#include "supervisor/session/screen_process.h"

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <utility>

#include "sandbox/inheritance.h"
#include "sys/fd.h"
#include "terminal/screen.h"

namespace jail::supervisor {
namespace {

constexpr rlim_t kMaxMemory = rlim_t{512} << 20;

void confine() {
  sandbox::close_all_but({STDIN_FILENO});
  const rlimit memory{kMaxMemory, kMaxMemory};
  ::setrlimit(RLIMIT_DATA, &memory);
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the screen process's memory");
  scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_KILL_PROCESS);
  for (const int call : {SCMP_SYS(recvmsg), SCMP_SYS(sendto), SCMP_SYS(poll), SCMP_SYS(ppoll),
                         SCMP_SYS(restart_syscall), SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(mremap),
                         SCMP_SYS(munmap), SCMP_SYS(exit_group)}) {
    ::seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
  }
  // malloc looks at a file in /proc before it gives memory back.
  ::seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(openat), 0);
  if (::seccomp_load(filter) != 0) ::_exit(1);
  ::seccomp_release(filter);
}

void send_text(const screen::Channel::Peer& supervisor, std::string_view text) {
  for (size_t at = 0; at <= text.size(); at += screen::kPieceSize)
    supervisor.send(screen::TextPiece{std::string(text.substr(at, screen::kPieceSize))});
}

}  // namespace

int serve_screen() {
  confine();
  const screen::Channel::Peer supervisor{sys::Fd(STDIN_FILENO)};
  terminal::Screen model({});
  std::string answers;
  const ipc::Overloaded serve{
      [&](const screen::Output& output) {
        const std::string answer = model.feed(output.bytes);
        if (output.needs_answers) answers += answer;
      },
      [&](const screen::Resize& resize) { model.resize(resize.size); },
      [&](screen::GetScrolled) { supervisor.send(screen::Scrolled{model.scrolled()}); },
      [&](screen::GetAnswers) { send_text(supervisor, std::exchange(answers, {})); },
      [&](const screen::GetText& wanted) { send_text(supervisor, model.text(wanted.excerpt)); },
      [&](const screen::Paint& paint) {
        send_text(supervisor, model.paint(paint.layer, paint.rows));
      }};
  while (const auto request = supervisor.receive()) std::visit(serve, *request);
  ::_exit(0);
}

}  // namespace jail::supervisor
