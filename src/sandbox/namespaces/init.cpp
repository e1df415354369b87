#include "sandbox/namespaces/init.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>

#include "sandbox/gvisor/bridge.h"
#include "sandbox/gvisor/bundle.h"
#include "sandbox/identity.h"
#include "sandbox/job.h"
#include "sandbox/namespaces/root.h"
#include "sandbox/seccomp_notify.h"
#include "sys/files.h"

namespace jail::sandbox {
namespace {

/// Makes the run folder, where the supervisor puts its sockets. They are the only sockets from
/// outside the jail that the command may connect to without a grant.
sys::Fd open_run_folder(Landlock& landlock) {
  sys::make_directories(plan::kRunFolder, 0755);
  sys::Fd folder = sys::open_directory(plan::kRunFolder);
  landlock.allow(folder.get(), Landlock::Use::connect);
  return folder;
}

sys::Fd open_namespace(const char* path) {
  return sys::own(::open(path, O_RDONLY | O_CLOEXEC), "open", path);
}

/// Lets servers in the jail bind ports below 1024, as root could outside. If /proc/sys cannot be
/// written, the run goes on without that.
void open_low_ports() {
  const sys::Fd setting(
      ::open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY | O_CLOEXEC));
  if (setting) std::ignore = ::write(setting.get(), "0", 1);
}

/// Builds the new root and pivots into it. Returns a Landlock ruleset that grants the same access
/// as the mounts.
Landlock enter_root(const plan::LaunchSpec& spec, const InitChannel& control) {
  Landlock landlock;
  Root root(landlock);
  root.build(spec);
  root.enter();
  hand_over(control, Handle::ephemeral_home, root.take_bare_home());
  hand_over(control, Handle::staging_dir, root.take_staging_dir());
  return landlock;
}

/// Receives `spec`, builds the namespaces and the root, and hands them over. Returns a ruleset that
/// grants the same access as the mounts.
Landlock build_jail(plan::LaunchSpec& spec, const Inheritance& inherited,
                    const InitChannel& control, const SocketChannel::Peer& sockets) {
  sys::check(::setsid(), "leave the caller's session");
  // Anyone can read /proc/1/cmdline, and jail's options may hold a secret.
  inherited.wipe_arguments_and_variables();
  // The slowest namespace to make, so it is made while the supervisor reads the profiles.
  sys::check(::unshare(CLONE_NEWNET), "make a network namespace");
  for (const auto& kind : kFirstSockets) send_socket(sockets, kind);
  // The order comes once the id maps are written, and holds the values of the command's variables.
  pollfd order_sent{.fd = control.fd(), .events = POLLIN};
  sys::retry([&] { return ::poll(&order_sent, 1, -1); });
  ::prctl(PR_SET_DUMPABLE, 0);
  spec = await_order<order::Build>(control).spec;
  assume_ids(spec);

  // A change of uid resets both settings, so they come after it. If the supervisor has died
  // already, the next receive() fails.
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the supervisor");
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  sys::check(::sethostname(spec.hostname.data(), spec.hostname.size()), "set the host name");
  open_low_ports();

  Landlock landlock = enter_root(spec, control);
  allow_redirected_files(inherited, landlock);
  hand_over(control, Handle::root, sys::open_directory("/"));
  hand_over(control, Handle::user_namespace, open_namespace("/proc/self/ns/user"));
  hand_over(control, Handle::mount_namespace, open_namespace("/proc/self/ns/mnt"));
  hand_over(control, Handle::pid_namespace, open_namespace("/proc/self/ns/pid"));
  hand_over(control, Handle::net_namespace, open_namespace("/proc/self/ns/net"));
  if (!spec.private_parent.empty()) {
    hand_over(control, Handle::private_parent, sys::open_directory(spec.private_parent));
  }
  hand_over(control, Handle::run_folder, open_run_folder(landlock));
  return landlock;
}

/// Takes init from clone(2) to a fully confined process, in the order that the kernel requires.
/// Returns the PTY's slave side, if there is a terminal.
sys::Fd set_up(plan::LaunchSpec& spec, const Inheritance& inherited, const InitChannel& control,
               const SocketChannel::Peer& sockets, monitor::Process& monitor) {
  close_all_but({0, 1, 2, control.fd(), sockets.fd()});
  Landlock landlock = build_jail(spec, inherited, control, sockets);
  if (gvisor::has_runsc(spec)) gvisor::run_bridge(spec, inherited, control, sockets);
  sys::Fd terminal = open_terminal(inherited, control);
  take_terminal(terminal, inherited);

  forbid_new_privileges();
  landlock.enforce();
  if (spec.monitors_writes)
    monitor = {spec, inherited, control, monitor::Process::Place::child, -1};
  drop_privileges();
  sys::check(::chdir(spec.directory.c_str()), "enter", spec.directory);
  return terminal;
}

sys::Fd install_listener(const plan::LaunchSpec& spec) {
  if (!spec.monitors_writes && spec.notified_calls.empty()) return {};
  SeccompRules rules;
  add_notified_calls(spec, /*binds=*/true, rules);
  return listen_with(rules.finish());
}

}  // namespace

void run_init(const Inheritance& inherited, const InitChannel& control,
              const SocketChannel::Peer& sockets) try {
  plan::LaunchSpec spec;
  monitor::Process monitor;
  sys::Fd terminal = set_up(spec, inherited, control, sockets, monitor);
  const int status =
      serve(spec, inherited, std::move(terminal), control, sockets, monitor, install_listener);
  control.send(report::Exited{status, Job::end_all()});
  ::_exit(0);
} catch (const std::exception& error) {
  report_failure(control, error);
  ::_exit(1);
}

}  // namespace jail::sandbox
