#include "sandbox/landlock_only/reaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <fcntl.h>

#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/landlock_only/init.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/signals.h"

namespace jail::sandbox {
namespace {

/// If `scoped`, Landlock lets this process signal only its descendants, so one kill(-1) ends them
/// all and no fork escapes it.
void end_descendants(bool scoped) {
  const sigset_t deaths = sys::signal_set({SIGCHLD});
  while (reap_children()) {
    if (scoped) {
      ::kill(-1, SIGKILL);
    } else {
      // Init has a session of its own, so no process of the host's is in any of these groups.
      for (const auto& [pid, group] : descendants_of(::getpid()))
        ::kill(group > 1 && group != ::getpgrp() ? -group : pid, SIGKILL);
    }
    const timespec timeout{0, 10'000'000};
    ::sigtimedwait(&deaths, nullptr, &timeout);
  }
}

constexpr int kOrphaned = SIGHUP;

/// Waits for SIGTERM or kOrphaned, and returns that signal. Unless `init` is 0, it also returns
/// SIGCHLD once init has died.
int await_end(pid_t init) {
  const sigset_t wanted = sys::signal_set({SIGCHLD, SIGTERM, kOrphaned});
  for (;;) {
    const int signal = ::sigwaitinfo(&wanted, nullptr);
    if (signal == SIGTERM || signal == kOrphaned) return signal;
    int status = 0;
    if (init == 0 || ::waitpid(init, &status, WNOHANG | WUNTRACED) == 0) continue;
    if (!WIFSTOPPED(status)) return SIGCHLD;
    // Unlike a pid 1, this init can be stopped by the command, and would then never report the
    // command's exit.
    ::kill(init, SIGCONT);
  }
}

}  // namespace

void run_reaper(const Inheritance& own) try {
  InitChannel control{sys::Fd(kReaperControl)};
  SocketChannel::Peer sockets{sys::Fd(kReaperSockets)};
  plan::LaunchSpec spec;
  Inheritance inherited;
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  bool scoped = false;
  try {
    close_all_but({0, 1, 2, control.fd(), sockets.fd()});
    sys::check(::setsid(), "leave the caller's session");
    own.wipe_arguments_and_variables();
    ::prctl(PR_SET_NAME, "jail");
    for (const int fd : {control.fd(), sockets.fd()})
      sys::check(::fcntl(fd, F_SETFD, FD_CLOEXEC), "take the channels");
    sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
    sys::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the jail's orphans");
    sys::check(::prctl(PR_SET_PDEATHSIG, kOrphaned), "tie the jail to the supervisor");
    auto first = await_order<order::ForkInit>(control);
    const pid_t supervisor = first.supervisor;
    if (::getppid() != supervisor) ::_exit(1);
    spec = std::move(first.spec);
    inherited = first.inherited;
    forbid_new_privileges();
    scoped = scope_signals() && ::kill(supervisor, 0) != 0 && errno == EPERM;
  } catch (const std::exception& error) {
    report_failure(control, error);
    ::_exit(1);
  }
  const pid_t init = ::fork();
  if (init < 0) {
    report_failure(control,
                   sys::Error("cannot start init: " + sys::describe_errno(errno), {}, errno));
    ::_exit(1);
  }
  if (init == 0) {
    // Init keeps every signal blocked, so that like a pid 1 it survives any that can be handled.
    // The command gets the caller's signal mask.
    control.send(report::Born{::getpid()});
    run_landlock_only_init(spec, inherited, control, sockets);
  }
  control = {};
  sockets = {};
  for (int fd = 0; fd < 3; ++fd) replace_with_null(fd);
  int cause = await_end(init);
  end_descendants(scoped);
  // Init may have exited because the supervisor died, before the reaper was told of that.
  if (cause == SIGCHLD) cause = await_end(0);
  if (cause == kOrphaned) {
    sys::remove_tree(sys::open_directory(sys::parent_of(spec.scratch)).get(),
                     sys::name_of(spec.scratch));
  }
  ::_exit(0);
} catch (const std::exception&) {
  ::_exit(1);
}

}  // namespace jail::sandbox
