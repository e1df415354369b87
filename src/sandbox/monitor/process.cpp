#include "sandbox/monitor/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "sandbox/init.h"
#include "sandbox/monitor/caller.h"
#include "sandbox/monitor/receivers.h"
#include "sandbox/monitor/serve.h"
#include "sandbox/seccomp_rules.h"

namespace jail::sandbox::monitor {
namespace {

constexpr std::string_view kMonitorCalls =
    // Looking at the caller, and at paths.
    "poll ppoll process_vm_readv openat openat2 statx newfstatat fstat fstatfs readlink readlinkat "
    "close read pread64 lseek getdents64 access faccessat faccessat2 fcntl pidfd_open pidfd_getfd "
    "capget capset "
    // The writes.
    "umask mkdirat mknodat symlinkat linkat unlinkat renameat renameat2 chmod fchmodat setxattr "
    "ftruncate fchdir bind "
    // The supervisor, and init.
    "sendto sendmsg recvmsg eventfd2 memfd_create write wait4 kill epoll_create1 epoll_ctl "
    "epoll_wait epoll_pwait "
    // UBSan tests through a pipe whether memory can be read.
    "pipe2 "
    // Memory, and the threads that open FIFOs.
    "brk mmap munmap mremap mprotect madvise futex rseq set_robust_list rt_sigaction "
    "rt_sigprocmask rt_sigreturn sigaltstack tgkill getpid gettid sched_getaffinity clock_gettime "
    "getrandom restart_syscall exit exit_group";

void install_monitor_filter() {
  constexpr uint32_t kIoctlType = 0xff00;
  SeccompRules rules;
  rules.add("ioctl", SECCOMP_RET_ALLOW, {{1, SECCOMP_IOC_MAGIC << 8, kIoctlType}});
  rules.add("clone", SECCOMP_RET_ALLOW, {with_bits(0, CLONE_THREAD)});
  // The new limit is a null pointer: the monitor only reads the caller's limits.
  rules.add("prlimit64", SECCOMP_RET_ALLOW, {{2, 0}, {2, 0, ~0U, true}});
  // The monitor only asks for Landlock's ABI version.
  rules.add("landlock_create_ruleset", SECCOMP_RET_ALLOW, {{1, 0}});
  for (const auto& call : sys::split(kMonitorCalls, ' ')) rules.add(call, SECCOMP_RET_ALLOW);
  install_filter(rules.finish(fail_with(ENOSYS)));
}

/// Continues init whenever the command stops it, and exits when init has ended. The reaper does
/// that if it is init's parent.
void keep_init_running(pid_t init) {
  int status = 0;
  while (::waitpid(init, &status, WUNTRACED) == init && WIFSTOPPED(status)) ::kill(init, SIGCONT);
  ::_exit(0);
}

/// `init` is 0 unless it is a child of this process.
[[noreturn]] void become_monitor(const plan::LaunchSpec& spec, pid_t init,
                                 const ipc::Channel<std::optional<sys::Error>, sys::Fd>& from_init,
                                 Channel::Peer supervisor) try {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, "jail-monitor");
  close_all_but({from_init.fd(), supervisor.fd()});
  sys::check(::chdir("/"), "leave the working directory");
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  keep_ptrace_in_reserve(spec.overrides_owner);
  request_short_time_slice();
  Areas areas(spec);
  install_monitor_filter();
  if (init != 0) std::thread(keep_init_running, init).detach();
  const std::optional<sys::Fd> listener = from_init.receive();
  if (!listener) ::_exit(0);
  if (!*listener) throw sys::Error("it has no room for a descriptor", {}, EMFILE);
  Inbox inbox(std::move(supervisor), areas);
  Server server(spec, listener->get(), inbox, areas);
  Receivers receivers(listener->get(), inbox.fd(),
                      [&](const auto& call) { call ? server.answer(*call) : inbox.catch_up(); });
  from_init.send(std::nullopt);
  receivers.await_orders();
} catch (const std::exception& error) {
  from_init.send(to_failure(error));
  if (init != 0) keep_init_running(init);  // An exit would kill init before it has reported this.
  ::_exit(1);
}

/// The second Landlock layer. A right on a folder holds for every mount beneath it, and the host's
/// folders are mounted beneath the private home and /tmp. So no folder gets one.
void forbid_writes(const plan::LaunchSpec& spec, const Inheritance& inherited, bool has_mounts,
                   int terminal) {
  using MountKind = plan::Mount::Kind;
  Landlock ruleset = Landlock::for_writes(/*sockets=*/has_mounts);
  for (const auto& mount : spec.mounts) {
    if (mount.kind != MountKind::device && mount.kind != MountKind::devpts &&
        mount.kind != MountKind::proc)
      continue;
    if (const sys::Fd file{::open(mount.target.c_str(), O_PATH | O_CLOEXEC)})
      ruleset.allow(file.get(), Landlock::Use::append);
  }
  if (terminal >= 0) ruleset.allow(terminal, Landlock::Use::append);
  allow_redirected_files(inherited, ruleset);
  ruleset.enforce();
}

}  // namespace

Process::Process(const plan::LaunchSpec& spec, const Inheritance& inherited,
                 const InitChannel& control, Place place, int terminal) {
  auto [supervisors_end, monitors_end] = Channel::pair();
  auto [ours, theirs] = Handover::pair();
  hand_over(control, Handle::write_monitor, supervisors_end.release());
  if (place == Place::child) {
    // With no signal for its exit, it is left out of init's waits for the command's processes.
    child_ = static_cast<pid_t>(
        sys::check(::syscall(SYS_clone, 0, 0, 0, 0, 0), "start the write monitor"));
    if (child_ == 0) become_monitor(spec, 0, theirs, std::move(monitors_end));
  } else if (const pid_t init = sys::check(::fork(), "start the write monitor"); init != 0) {
    become_monitor(spec, init, theirs, std::move(monitors_end));
  }
  channel_ = std::move(ours);
  forbid_writes(spec, inherited, place == Place::child, terminal);
}

void Process::serve(int listener) const {
  if (listener < 0) sys::throw_errno("give the write monitor a seccomp listener");
  channel_.send(ipc::duplicate(listener));
  const auto answer = channel_.receive();
  if (!answer) throw sys::Error("the write monitor has died");
  if (const auto& error = *answer) {
    throw sys::Error(std::string("cannot start the write monitor: ") + error->what(), error->fix(),
                     error->code());
  }
}

void Process::continue_if_stopped() const {
  if (child_ != 0 && ::waitpid(child_, nullptr, WNOHANG | WUNTRACED | __WCLONE) == child_)
    ::kill(child_, SIGCONT);
}

}  // namespace jail::sandbox::monitor
