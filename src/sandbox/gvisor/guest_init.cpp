// Init on gVisor's kernel; guest.h declares it.
#include <sched.h>
#include <sys/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "sandbox/gvisor/bundle.h"
#include "sandbox/gvisor/guest.h"
#include "sandbox/identity.h"
#include "sandbox/init.h"
#include "sandbox/job.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox::gvisor {
namespace {

/// The user's files belong to root, as gVisor sees them.
void map_root_to(host::Ids ids) {
  sys::check(::unshare(CLONE_NEWUSER), "make a user namespace in gVisor");
  sys::write_file("/proc/self/uid_map", sys::format("{} 0 1\n", ids.uid));
  sys::write_file("/proc/self/gid_map", sys::format("{} 0 1\n", ids.gid));
}

/// gVisor has no securebits. With an empty bounding set, uid 0 regains nothing from execve anyway.
void drop_guest_capabilities() {
  int capability = 0;
  while (::prctl(PR_CAPBSET_DROP, capability) == 0) ++capability;
  if (errno != EINVAL || capability == 0) sys::throw_errno("drop capabilities");
  const std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> none(::cap_init(),
                                                                           ::cap_free);
  sys::check(::cap_set_proc(none.get()), "drop capabilities");
  forbid_new_privileges();
}

void make_links(const plan::LaunchSpec& spec) {
  for (const auto& mount : spec.mounts) {
    if (mount.kind != plan::Mount::Kind::link || !is_in_guest_memory(spec, mount.target)) continue;
    sys::make_directories(sys::parent_of(mount.target), 0755);
    sys::check(::symlink(mount.source.c_str(), mount.target.c_str()), "create the link",
               mount.target);
  }
}

void inherit(const frame::Launch& launch, const std::vector<sys::Fd>& streams) {
  auto next = streams.begin();
  for (int fd = 0; fd < 3; ++fd) {
    const bool is_passed = launch.inherited.streams.at(fd) == Inheritance::Stream::same;
    is_passed ? void(::dup2(next++->get(), fd)) : replace_with_null(fd);
  }
  for (const int signal : launch.ignored_signals) std::signal(signal, SIG_IGN);
  ::umask(launch.umask);
  for (int resource = 0; const auto& [soft, hard] : launch.limits) {
    const rlimit limit{soft, hard};
    ::setrlimit(resource++, &limit);
  }
  if (launch.max_processes == 0) return;
  // The relay and init count too.
  const rlimit processes{launch.max_processes + 2, launch.max_processes + 2};
  sys::check(::setrlimit(RLIMIT_NPROC, &processes), "limit the number of processes");
}

[[noreturn]] void run_guest_init(const frame::Launch& launch, const InitChannel& control,
                                 sys::Fd terminal, std::vector<sys::Fd> streams) try {
  const plan::LaunchSpec& spec = launch.spec;
  inherit(launch, streams);
  streams.clear();
  close_all_but({0, 1, 2, control.fd(), terminal ? terminal.get() : 0});
  // gVisor lets a process in the namespace end its init with any signal that is not blocked.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  sys::check(::mount("proc", "/proc", "proc", MS_NOEXEC, nullptr), "mount /proc");
  map_root_to(spec.ids);
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  make_links(spec);
  sys::check(::setsid(), "start a session");
  take_terminal(terminal, launch.inherited);
  drop_guest_capabilities();
  sys::check(::chdir(spec.directory.c_str()), "enter", spec.directory);

  // The bridge makes the supervisor's sockets, so nobody asks for one here.
  const auto [unused, sockets] = SocketChannel::pair();
  const int status = serve(spec, launch.inherited, std::move(terminal), control, sockets,
                           monitor::Process(), [](const plan::LaunchSpec&) { return sys::Fd(); });
  control.send(report::Exited{status, Job::end_all()});
  ::_exit(0);
} catch (const std::exception& error) {
  report_failure(control, error);
  ::_exit(1);
}

}  // namespace

pid_t fork_guest_init(const frame::Launch& launch, const InitChannel& control, sys::Fd terminal,
                      std::vector<sys::Fd> streams) {
  constexpr long kFlags = CLONE_NEWNS | CLONE_NEWPID | SIGCHLD;
  ::prctl(PR_SET_DUMPABLE, 1);  // Init could not write its id maps otherwise.
  const auto pid = static_cast<pid_t>(
      sys::check(::syscall(SYS_clone, kFlags, 0, 0, 0, 0), "make namespaces in gVisor"));
  if (pid == 0) run_guest_init(launch, control, std::move(terminal), std::move(streams));
  return pid;
}

}  // namespace jail::sandbox::gvisor
