#include "supervisor/session/detachment.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "supervisor/outcome.h"
#include "sys/environment.h"
#include "sys/files.h"
#include "sys/process.h"

namespace jail::supervisor {
namespace {

terminal::Size callers_size() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0)
      return terminal::Size::fitting(size.ws_row, size.ws_col);
  }
  const sys::Environment environment = sys::current_environment();
  return terminal::Size::fitting(std::atoi(sys::value_of(environment, "LINES").c_str()),
                                 std::atoi(sys::value_of(environment, "COLUMNS").c_str()));
}

/// The caller may be waiting for one of its pipes to close, or be holding a lock. jail's own
/// descriptors are all close-on-exec.
void close_inherited_descriptors() {
  for (const auto& entry :
       sys::list_directory(AT_FDCWD, "/proc/" + sys::read_link(AT_FDCWD, "/proc/self") + "/fd")) {
    const int fd = std::stoi(entry.name);
    if (fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == 0) ::close(fd);
  }
}

}  // namespace

Detachment::Detachment(bool viewer) : size_(callers_size()) {
  auto link = sys::make_socket_pair(SOCK_STREAM);
  auto stream = viewer ? sys::make_socket_pair(SOCK_STREAM) : std::pair<sys::Fd, sys::Fd>();
  supervisor_ = sys::check(::fork(), "start the session");
  link_ = std::move(is_caller() ? link.first : link.second);
  viewer_ = std::move(is_caller() ? stream.first : stream.second);
  if (is_caller()) return;
  close_inherited_descriptors();
  // Under nohup or a script's "&", Ctrl-C would otherwise do nothing for a later viewer.
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    struct sigaction now {};
    if (::sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_IGN)
      std::signal(signal, SIG_DFL);
  }
}

std::string Detachment::await_start() {
  std::string id = sys::read_all(link_.get(), "the session's answer");
  if (!id.empty()) return id;
  Outcome outcome;
  sys::retry([&] { return ::waitpid(supervisor_, &outcome.status, 0); });
  exit_like(outcome);
}

sandbox::Inheritance Detachment::inheritance(const sandbox::Inheritance& callers) {
  sandbox::Inheritance inherited{.arguments = callers.arguments, .variables = callers.variables};
  inherited.streams.fill(sandbox::Inheritance::Stream::terminal);
  return inherited;
}

void Detachment::leave(const std::string& id, const sys::Fd& messages) {
  sys::check(::setsid(), "leave the caller's session");
  sandbox::replace_with_null(STDIN_FILENO);
  sandbox::replace_with_null(STDOUT_FILENO);
  ::dup2(messages.get(), STDERR_FILENO);
  ::send(link_.get(), id.data(), id.size(), MSG_NOSIGNAL);
  ::shutdown(link_.get(), SHUT_WR);
  link_.reset();
}

}  // namespace jail::supervisor
