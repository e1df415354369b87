#include "sandbox/init.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <sys/prctl.h>

#include <algorithm>
#include <cstring>

#include "sandbox/identity.h"
#include "sandbox/init_children.h"
#include "sandbox/job.h"
#include "sandbox/landlock.h"
#include "sandbox/landlock_only/rules.h"
#include "sandbox/namespaces/root.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/spec_file.h"
#include "sys/files.h"
#include "sys/signals.h"

namespace jail::sandbox {
namespace {

using Type = Message::Type;
using Stream = Inheritance::Stream;

void send_socket(const Channel& sockets, const SocketKind& kind) {
  const sys::Fd socket(::socket(kind.domain, kind.type | SOCK_CLOEXEC, kind.protocol));
  sockets.send(Type::descriptor, socket ? 0 : errno, {}, socket.get());
}

void hand_over(const Channel& control, Handle handle, const sys::Fd& fd) {
  if (fd) control.send(Type::descriptor, static_cast<int>(handle), {}, fd.get());
}

/// Where the supervisor puts its sockets, the only ones from outside that need no grant.
sys::Fd open_run_folder(Landlock& landlock) {
  sys::make_directories(plan::kRunFolder, 0755);
  sys::Fd folder = sys::open_directory(plan::kRunFolder);
  landlock.allow(folder.get(), Landlock::Use::connect);
  return folder;
}

sys::Fd open_namespace(const char* path) {
  return sys::own(::open(path, O_RDONLY | O_CLOEXEC), "open", path);
}

/// Lets servers inside use any port, as root could outside. They go without if /proc/sys is closed.
void open_low_ports() {
  const sys::Fd setting(
      ::open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY | O_CLOEXEC));
  if (setting) std::ignore = ::write(setting.get(), "0", 1);
}

/// `echo > /dev/stdout` opens the file anew, so Landlock has to know it, with the access it has.
void allow_redirected_files(const Inheritance& inherited, Landlock& landlock) {
  for (int fd = 0; fd < 3; ++fd) {
    const mode_t mode = sys::stat_of(fd).st_mode;
    if (inherited.streams.at(fd) != Stream::same || S_ISSOCK(mode)) continue;
    const int access = sys::check(::fcntl(fd, F_GETFL), "inspect a stream") & O_ACCMODE;
    if (access != O_WRONLY) landlock.allow(fd, Landlock::Use::read);
    if (access != O_RDONLY) landlock.allow(fd, Landlock::Use::append);
  }
}

plan::LaunchSpec receive_spec(const Channel& control) {
  const Message message = control.expect(Type::spec);
  errno = EMFILE;  // The kernel drops a descriptor that this process has no room for.
  if (!message.fd) sys::throw_errno("receive the plan");
  return read_spec(message.fd.get());
}

/// Builds and enters the root, and returns the Landlock rules that repeat it.
Landlock enter_root(const plan::LaunchSpec& spec, const Channel& control) {
  Landlock landlock;
  Root root(landlock);
  root.build(spec);
  root.enter();
  hand_over(control, Handle::ephemeral_home, root.take_bare_home());
  hand_over(control, Handle::staging_dir, root.take_staging_dir());
  return landlock;
}

/// From the clone to a confined process, in the order that the kernel requires.
sys::Fd set_up(plan::LaunchSpec& spec, const Inheritance& inherited, const Channel& control,
               const Channel& sockets) {
  close_all_but({0, 1, 2, control.fd(), sockets.fd()});
  sys::check(::setsid(), "leave the caller's session");
  // Anyone can read /proc/1/cmdline, and jail's options may hold a secret.
  for (char* word : inherited.arguments) std::fill_n(word, std::strlen(word), '\0');
  // The slowest namespace to make, so it is made while the supervisor reads the profiles.
  sys::check(::unshare(CLONE_NEWNET), "make a network namespace");
  for (const auto& kind : kFirstSockets) send_socket(sockets, kind);
  spec = receive_spec(control);
  assume_ids(spec);

  // Both are reset by a change of ids. If the supervisor has died already, the next expect() fails.
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the supervisor");
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  sys::check(::sethostname(spec.hostname.data(), spec.hostname.size()), "set the host name");
  open_low_ports();

  Landlock landlock = enter_root(spec, control);
  allow_redirected_files(inherited, landlock);
  hand_over(control, Handle::root, sys::open_directory("/"));
  hand_over(control, Handle::user_namespace, open_namespace("/proc/self/ns/user"));
  hand_over(control, Handle::mount_namespace, open_namespace("/proc/self/ns/mnt"));
  if (!spec.private_parent.empty()) {
    hand_over(control, Handle::private_parent, sys::open_directory(spec.private_parent));
  }
  hand_over(control, Handle::run_folder, open_run_folder(landlock));
  sys::Fd terminal = open_terminal(inherited, control);

  drop_privileges();
  landlock.enforce();
  sys::check(::chdir(spec.directory.c_str()), "enter", spec.directory);
  return terminal;
}

sys::Fd set_up_landlock_only(const plan::LaunchSpec& spec, const Inheritance& inherited,
                             const Channel& control) {
  sys::check(::setsid(), "leave the keeper's session");
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the keeper");
  sys::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the jail's orphans");
  Landlock landlock(true);
  allow_redirected_files(inherited, landlock);
  allow_grants(spec, landlock);
  hand_over(control, Handle::ephemeral_home, sys::open_directory(spec.home));
  hand_over(control, Handle::run_folder, sys::open_directory(spec.run_folder));
  sys::Fd terminal = open_terminal(inherited, control);
  if (terminal) landlock.allow(terminal.get(), Landlock::Use::device);

  drop_capabilities(spec);
  landlock.enforce();
  sys::check(::chdir(spec.directory.c_str()), "enter", spec.directory);
  return terminal;
}

/// Serves the supervisor until the command has ended, and returns its wait status.
int serve(const plan::LaunchSpec& spec, const Inheritance& inherited, sys::Fd terminal,
          const Channel& control, const Channel& sockets) {
  // SIGTTOU would stop this process for handing the terminal on from the background.
  sys::SignalReader signals(sys::signal_set({SIGCHLD, SIGHUP, SIGWINCH, SIGTTOU}));
  const Filter filter = spec.syscalls ? compile_filter(*spec.syscalls) : Filter();
  Job job(spec, inherited, filter, std::move(terminal), control);
  InitChildren children(spec, filter, job, control);
  // On init itself, so that one listener hears every process. Last, as no one answers it yet.
  hand_over(
      control, Handle::seccomp_listener,
      spec.is_landlock() ? install_landlock_only_filter(spec) : notify_on(spec.notified_calls));
  control.send(Type::ready);
  // Init can live under the default filter, so every process inherits that, and the kernel compiles
  // it while the supervisor gets ready. Another may refuse calls that init needs.
  if (filter.empty()) install_filter(default_filter());
  while (!children.are_done()) {
    std::array<pollfd, 3> events = {
        {{signals.fd(), POLLIN, 0}, {control.fd(), POLLIN, 0}, {sockets.fd(), POLLIN, 0}}};
    const int timeout = children.timeout();
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), timeout); }), "wait");
    if (const auto signal = signals.next()) job.on_signal(*signal);
    if (events[1].revents != 0) {
      auto message = control.receive();
      if (!message) ::_exit(1);
      children.obey(std::move(*message));
    }
    if (events[2].revents != 0) {
      SocketKind kind{};
      sockets.expect(Type::want_socket).text.copy(reinterpret_cast<char*>(&kind), sizeof kind);
      send_socket(sockets, kind);
    }
  }
  return job.status().value_or(SIGKILL);
}

}  // namespace

void run_init(const Inheritance& inherited, const Channel& control, const Channel& sockets) try {
  plan::LaunchSpec spec;
  sys::Fd terminal = set_up(spec, inherited, control, sockets);
  const int status = serve(spec, inherited, std::move(terminal), control, sockets);
  control.send(Type::exited, status, std::to_string(Job::end_all()));
  ::_exit(0);
} catch (const std::exception& error) {
  control.send_failure(error);
  ::_exit(1);
}

void run_landlock_only_init(const plan::LaunchSpec& spec, const Inheritance& inherited,
                            const Channel& control, const Channel& sockets) try {
  sys::Fd terminal = set_up_landlock_only(spec, inherited, control);
  // Without a pid namespace, ending the rest is left to the keeper.
  control.send(Type::exited, serve(spec, inherited, std::move(terminal), control, sockets), "0");
  ::_exit(0);
} catch (const std::exception& error) {
  control.send_failure(error);
  ::_exit(1);
}

}  // namespace jail::sandbox
