#include "features/containers/engine_init.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>

#include "sandbox/init.h"
#include "sandbox/seccomp_rules.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/signals.h"

namespace jail::containers {
namespace {

[[noreturn]] void become_podman(sys::Strings environment, int api) {
  constexpr int kFirstPassed = 3;  // sd_listen_fds(3)
  sys::check(::dup2(api, kFirstPassed), "pass the socket on");
  ::fcntl(kFirstPassed, F_SETFD, 0);
  const sigset_t none = sys::signal_set({});
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  sys::Strings arguments = {"sh", kEngineScript};
  ::execve("/bin/sh", sys::pointers_to(arguments).data(), sys::pointers_to(environment).data());
  sys::throw_errno("run /bin/sh");
}

pid_t start_podman(const StartEngine& order, int api) {
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  sys::check(::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr),
             "mount the engine's /proc");
  sys::check(::sethostname("jail", 4), "set the host name");
  const std::string temporary = sys::join_path(kStoreMount, "tmp");
  sys::remove_tree(sys::open_directory(kStoreMount).get(), "tmp");
  sys::make_directories(temporary);
  // With CAP_SYS_ADMIN this needs no no_new_privs, so su and sudo work in a container.
  sandbox::install_filter(sandbox::compile_filter(order.syscalls, /*allows_namespaces=*/true));
  if (sys::contains(order.syscalls.refused, "sched_setaffinity")) {
    // crun resets each container's affinity, and gives up if it cannot. So the call does nothing.
    sandbox::SeccompRules rules;
    rules.add("sched_setaffinity", sandbox::fail_with(0));
    sandbox::install_filter(rules.finish());
  }
  const pid_t podman = sys::check(::fork(), "start podman");
  if (podman == 0) become_podman(order.environment, api);
  return podman;
}

void obey_signal(uint32_t number, pid_t podman) {
  if (number == kPauseSignal) ::kill(-1, SIGSTOP);
  if (number == kResumeSignal) ::kill(-1, SIGCONT);
  for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
    if (ended == podman) ::_exit(1);
  }
}

}  // namespace

void run_engine_init(const StartEngine& order, int api, int release,
                     const sandbox::SocketChannel::Peer& sockets) try {
  sandbox::close_all_but({0, 1, 2, api, release, sockets.fd()});
  const int log = sys::check(::open(kEngineLog, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                             "create", kEngineLog);
  ::dup2(log, STDERR_FILENO);
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the engine to its relay");
  sys::SignalReader signals(sys::signal_set({SIGCHLD, kPauseSignal, kResumeSignal}));
  for (pid_t podman = 0;;) {
    std::array<pollfd, 3> events = {{{signals.fd(), POLLIN, 0},
                                     {sockets.fd(), POLLIN, 0},
                                     {podman == 0 ? release : -1, POLLIN, 0}}};
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    if (const auto signal = signals.next()) obey_signal(signal->ssi_signo, podman);
    if (events[1].revents != 0) {
      const auto kind = sockets.receive();
      if (!kind) ::_exit(1);
      sandbox::send_socket(sockets, *kind);
    }
    if (events[2].revents != 0) {
      if (char byte = 0; ::read(release, &byte, 1) != 1) ::_exit(1);
      podman = start_podman(order, api);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  ::_exit(1);
}

}  // namespace jail::containers
