#include "sandbox/job.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "sandbox/init.h"
#include "sandbox/pty.h"
#include "sys/exit_code.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

sys::Error exec_failure(const plan::LaunchSpec& spec, int code) {
  const std::string& name = spec.argv.front();
  if (code != ENOENT) {
    return sys::Error(sys::format("cannot run {}: {}", name, sys::describe_errno(code)), {}, code);
  }
  if (::access(spec.program.c_str(), F_OK) == 0 && spec.program.starts_with('/')) {
    return sys::Error(sys::format("cannot run {}: its interpreter is not in the jail", name),
                      "install it, or grant its folder with --read", code);
  }
  return sys::Error(sys::format("{}: command not found", name), {}, code);
}

/// Gives each descriptor its number. That may be the number of another one or of `control`, so all
/// are copied out of the way first. Returns the copy of `control`.
int renumber(const order::Start& wanted, int control) {
  int above = 0;
  for (const auto& [number, file] : wanted.descriptors) above = std::max(above, number + 1);
  const auto copy = [above](int fd) {
    return sys::check(::fcntl(fd, F_DUPFD_CLOEXEC, above), "pass a descriptor");
  };
  const int spare = copy(control);
  std::vector<std::pair<int, int>> copies;
  copies.reserve(wanted.descriptors.size());
  for (const auto& [number, file] : wanted.descriptors)
    copies.emplace_back(number, copy(file.get()));
  for (const auto& [number, fd] : copies) sys::check(::dup2(fd, number), "pass a descriptor");
  return spare;
}

}  // namespace

sys::Fd open_terminal(const Inheritance& inherited, const InitChannel& control) {
  if (!inherited.has_terminal()) return {};
  auto [master, terminal] = open_pty();
  hand_over(control, Handle::terminal, std::move(master));
  return std::move(terminal);
}

void take_terminal(const sys::Fd& terminal, const Inheritance& inherited) {
  if (!terminal) return;
  sys::check(::ioctl(terminal.get(), TIOCSCTTY, 0), "take the PTY");
  for (int fd = 0; fd < 3; ++fd) {
    if (inherited.streams.at(fd) == Inheritance::Stream::terminal)
      sys::check(::dup2(terminal.get(), fd), "use the PTY");
  }
}

Job::Job(const plan::LaunchSpec& spec, const Inheritance& inherited,
         std::span<const sock_filter> filter, sys::Fd terminal, const InitChannel& control)
    : spec_(spec),
      inherited_(inherited),
      filter_(filter),
      terminal_(std::move(terminal)),
      control_(control) {}

void Job::obey(const Order& message) {
  std::visit(ipc::Overloaded{[this](const order::Start& wanted) { start(wanted); },
                             [this](const order::Signal& wanted) {
                               wanted.whole_job ? signal_group(wanted.number)
                                                : signal(wanted.number);
                             },
                             [this](const order::Resume& wanted) { resume(wanted.foreground); },
                             [](const auto& /*other*/) { ::_exit(1); }},
             message);
}

void Job::start(const order::Start& wanted) {
  if (status_) return;
  pid_ = sys::check(::fork(), "start the command");
  if (pid_ == 0) become_command(wanted);
  // The child does this too, so the order in which they run does not matter.
  ::setpgid(pid_, pid_);
  // Drop init's copies of the streams, so that a pipe closes when the command closes it.
  // An open for writing would wait for the write monitor, whose death only init can notice.
  const sys::Fd null = sys::own(::open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
  for (int fd = 0; fd < 3; ++fd) ::dup2(null.get(), fd);
}

void Job::become_command(const order::Start& wanted) const {
  int status = kCannotStart;
  int spare_control = -1;
  try {
    sys::Strings arguments = spec_.argv;
    sys::Strings variables;
    for (const auto& [variable, origin] : spec_.environment) {
      variables.push_back(variable.name + "=" + variable.value);
    }
    const auto argv = sys::pointers_to(arguments);
    auto envp = sys::pointers_to(variables);
    environ = envp.data();

    sys::check(::setpgid(0, 0), "make a process group");
    if (terminal_ && wanted.foreground)
      sys::check(::tcsetpgrp(terminal_.get(), ::getpid()), "take the terminal");
    inherited_.restore();
    if (!wanted.descriptors.empty()) spare_control = renumber(wanted, control_.fd());
    // Where calls are reported, the command gets one more filter even if init has the default one.
    // The audit log tells the command's processes from jail's own by their number of seccomp
    // filters, which no process can lower.
    static constexpr sock_filter kAllowAll = {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
    if (!filter_.empty()) {
      install_filter(filter_);
    } else if (!spec_.notified_calls.empty()) {
      install_filter(std::span(&kAllowAll, 1));
    }
    errno = spec_.program_error;
    if (errno == 0) ::execvp(spec_.program.c_str(), argv.data());

    status = errno == ENOENT ? kNotFound : kNotExecutable;
    throw exec_failure(spec_, errno);
  } catch (const std::exception& error) {
    if (spare_control >= 0) ::dup2(spare_control, control_.fd());
    report_failure(control_, error);
  }
  ::_exit(status);
}

/// Looked up each time, because a command that is a shell may move to another process group.
pid_t Job::group() const {
  const pid_t current = ::getpgid(pid_);
  return current > 1 ? current : pid_;
}

void Job::cancel_start(int number) {
  const bool ends = number == SIGHUP || number == SIGINT || number == SIGQUIT ||
                    number == SIGTERM || number == SIGKILL;
  if (ends && pid_ == 0 && !status_) status_ = W_EXITCODE(0, number);
}

void Job::signal(int number) { pid_ != 0 ? void(::kill(pid_, number)) : cancel_start(number); }

void Job::signal_group(int number) {
  // A new size is for whichever group has the terminal. gVisor does not signal that by itself.
  if (const pid_t front = number == SIGWINCH ? ::tcgetpgrp(terminal_.get()) : 0;
      front > 1 && front != ::getpgrp())
    return void(::kill(-front, number));
  pid_ != 0 ? void(::kill(-group(), number)) : cancel_start(number);
}

void Job::resume(bool foreground) {
  if (terminal_ && pid_ != 0) {
    const bool init_has_it = ::tcgetpgrp(terminal_.get()) == ::getpgrp();
    if (foreground == init_has_it) ::tcsetpgrp(terminal_.get(), foreground ? group() : ::getpgrp());
  }
  signal_group(SIGCONT);
}

void Job::on_signal(const signalfd_siginfo& info) {
  // Forward only signals from the terminal (SI_KERNEL), since the command can send init any signal.
  if (info.ssi_code == SI_KERNEL) signal_group(static_cast<int>(info.ssi_signo));
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (pid != pid_) continue;
    if (!WIFSTOPPED(status)) {
      pid_ = 0;
      status_ = status;
      return;
    }
    // Init must not block here, as the supervisor may be waiting for a socket from it. A full
    // channel holds earlier stops, which the supervisor has yet to act on.
    pollfd room{control_.fd(), POLLOUT, 0};
    if (reports_stops_ && ::poll(&room, 1, 0) != 0)
      control_.send(report::Stopped{WSTOPSIG(status)});
  }
}

size_t Job::end_all() {
  for (size_t ended = 0;; ++ended) {
    ::kill(-1, SIGKILL);
    if (sys::retry([] { return ::waitpid(-1, nullptr, 0); }) < 0) return ended;
  }
}

}  // namespace jail::sandbox
