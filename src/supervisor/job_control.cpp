#include "supervisor/job_control.h"

#include <sys/wait.h>

namespace jail::supervisor {
namespace {

using Stream = sandbox::Inheritance::Stream;

int terminal_descriptor(const sandbox::Inheritance& inherited) {
  if (inherited.streams[STDOUT_FILENO] == Stream::terminal) return STDOUT_FILENO;
  return inherited.streams[STDERR_FILENO] == Stream::terminal ? STDERR_FILENO : STDIN_FILENO;
}

}  // namespace

sigset_t relayed_signals() {
  sigset_t set =
      sys::signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE,
                       SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGPWR, SIGVTALRM, SIGPROF});
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&set, signal);
  return set;
}

JobControl::JobControl(sys::Loop& loop, const sandbox::ControlChannel& control,
                       sys::SignalReader& signals, const sandbox::Inheritance& inherited,
                       Terminal terminal)
    : control_(control),
      signals_(signals),
      signal_watch_(loop, signals.fd()),
      wants_keyboard_(inherited.streams[STDIN_FILENO] == Stream::terminal &&
                      inherited.streams[STDOUT_FILENO] == Stream::terminal) {
  signal_watch_.when_readable([this] { read_signals(); });
  if (!terminal.master) return;
  line_.emplace(loop, std::move(terminal.master), terminal.allow_clipboard);
  if (const auto size = terminal.detached) {
    termios settings = line_->settings();
    settings.c_iflag |= IUTF8;
    line_->configure(settings);
    line_->resize(
        {static_cast<unsigned short>(size->rows), static_cast<unsigned short>(size->columns)});
    return;
  }
  relay_.emplace(loop, terminal_descriptor(inherited), *line_, [this] {
    wants_keyboard_ = true;
    resume();
  });
}

void JobControl::start(sys::Fd exec_pipe) {
  control_.send(sandbox::order::Start{claim_keyboard(), std::move(exec_pipe), std::move(given_)});
}

void JobControl::deliver(int signal, bool whole_job) {
  if (signal == SIGSTOP || signal == SIGTSTP || signal == SIGCONT) {
    stop_delivered_ = signal != SIGCONT;
    if (relay_) relay_->forget_typed();
  }
  control_.send(sandbox::order::Signal{signal, whole_job});
}

bool JobControl::was_typed(int status) const {
  return relay_ && WIFSIGNALED(status) && relay_->typed(WTERMSIG(status));
}

void JobControl::read_signals() {
  while (const auto info = signals_.next()) on_signal(*info);
  signal_watch_.when_readable([this] { read_signals(); });
}

void JobControl::on_signal(const signalfd_siginfo& info) {
  const int signal = static_cast<int>(info.ssi_signo);
  if (static_cast<pid_t>(info.ssi_pid) == ::getpid()) return;  // SIGPIPE, from jail's own writes.
  if (signal == SIGCONT) return resume();
  if (signal == SIGWINCH && relay_) return relay_->copy_size();
  if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
    stop_requested_ = true;
    stop_delivered_ = false;
    control_.send(sandbox::order::Signal{.number = SIGTSTP, .whole_job = true});
    return;
  }
  // A terminal signals the whole job, as it would without jail; kill(2) means the command alone.
  control_.send(sandbox::order::Signal{.number = signal, .whole_job = info.ssi_code == SI_KERNEL});
}

bool JobControl::claim_keyboard() {
  if (!relay_) return line_.has_value();
  if (wants_keyboard_ && relay_->take()) return true;
  relay_->release();
  relay_->copy_size();
  relay_->watch_for_unread_input();
  return false;
}

void JobControl::resume() {
  if (before_resume_) before_resume_();
  control_.send(sandbox::order::Resume{claim_keyboard()});
}

/// Stops jail until it gets SIGCONT. False if the kernel did not stop it, because its process group
/// is orphaned.
bool JobControl::suspend(int signal) {
  // In raw mode the terminal did not signal the rest of the user's job, such as a wrapper script,
  // so jail does.
  const bool whole_job = relay_ && relay_->has_keyboard() && !stop_requested_;
  if (relay_) relay_->release();
  stop_requested_ = false;
  sys::raise_with_default_action(signal, whole_job ? 0 : ::getpid());
  const sigset_t continued = sys::signal_set({SIGCONT});
  const timespec now{};
  return ::sigtimedwait(&continued, nullptr, &now) == SIGCONT;
}

void JobControl::on_stopped(int signal) {
  // The command may have ignored what was delivered, and stopped at a later Ctrl-Z.
  if (std::exchange(stop_delivered_, false) && !(relay_ && relay_->typed(SIGTSTP))) return;
  // No shell is there to bring a detached command back.
  if (line_ && !relay_) return resume();
  if (relay_ && (signal == SIGTTIN || signal == SIGTTOU)) {
    wants_keyboard_ = true;
    if (!relay_->in_foreground() && !suspend(signal)) {
      // The kernel sends SIGHUP to a stopped process group that is orphaned, so do the same.
      control_.send(sandbox::order::Signal{.number = SIGHUP, .whole_job = true});
    }
    resume();
  } else if (relay_ || stop_requested_) {
    suspend(SIGTSTP);
    resume();
  }
}

void JobControl::finish(int status) {
  signal_watch_.when_readable(nullptr);
  // A wrapper script reports its program's death by a signal as an exit code above 128.
  if (relay_) relay_->finish(WIFSIGNALED(status) || WEXITSTATUS(status) != 0);
}

}  // namespace jail::supervisor
