#include "sandbox/init.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <sys/prctl.h>

#include <algorithm>
#include <cstring>

#include "sandbox/call_watch.h"
#include "sandbox/identity.h"
#include "sandbox/in_place.h"
#include "sandbox/job.h"
#include "sandbox/landlock.h"
#include "sandbox/plan_file.h"
#include "sandbox/residents.h"
#include "sandbox/root.h"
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
  sys::make_directories(policy::kRunFolder, 0755);
  sys::Fd folder = sys::open_directory(policy::kRunFolder);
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

policy::Plan receive_plan(const Channel& control) {
  const Message message = control.expect(Type::plan);
  errno = EMFILE;  // The kernel drops a descriptor that this process has no room for.
  if (!message.fd) sys::throw_errno("receive the plan");
  return read_plan(message.fd.get());
}

/// Builds and enters the root, and returns the Landlock rules that repeat it.
Landlock enter_root(const policy::Plan& plan, const Channel& control) {
  Landlock landlock;
  Root root(landlock);
  root.build(plan);
  root.enter();
  hand_over(control, Handle::ephemeral_home, root.take_bare_home());
  hand_over(control, Handle::backstage, root.take_backstage());
  return landlock;
}

/// From the clone to a confined process, in the order that the kernel requires.
sys::Fd set_up(policy::Plan& plan, const Inheritance& inherited, const Channel& control,
               const Channel& sockets) {
  close_all_but({0, 1, 2, control.fd(), sockets.fd()});
  sys::check(::setsid(), "leave the caller's session");
  // Anyone can read /proc/1/cmdline, and jail's options may hold a secret.
  for (char* word : inherited.arguments) std::fill_n(word, std::strlen(word), '\0');
  // The slowest namespace to make, so it is made while the supervisor reads the profiles.
  sys::check(::unshare(CLONE_NEWNET), "make a network namespace");
  for (const auto& kind : kFirstSockets) send_socket(sockets, kind);
  plan = receive_plan(control);
  assume_ids(plan);

  // Both are reset by a change of ids. If the supervisor has died already, the next expect() fails.
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the supervisor");
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  sys::check(::sethostname(plan.hostname.data(), plan.hostname.size()), "set the host name");
  open_low_ports();

  Landlock landlock = enter_root(plan, control);
  allow_redirected_files(inherited, landlock);
  hand_over(control, Handle::root, sys::open_directory("/"));
  hand_over(control, Handle::user_namespace, open_namespace("/proc/self/ns/user"));
  hand_over(control, Handle::mount_namespace, open_namespace("/proc/self/ns/mnt"));
  if (!plan.private_parent.empty()) {
    hand_over(control, Handle::private_parent, sys::open_directory(plan.private_parent));
  }
  hand_over(control, Handle::run_folder, open_run_folder(landlock));
  sys::Fd terminal = open_terminal(inherited, control);

  drop_privileges();
  landlock.enforce();
  sys::check(::chdir(plan.directory.c_str()), "enter", plan.directory);
  return terminal;
}

sys::Fd set_up_in_place(const policy::Plan& plan, const Inheritance& inherited,
                        const Channel& control) {
  sys::check(::setsid(), "leave the keeper's session");
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the keeper");
  sys::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the jail's orphans");
  Landlock landlock(true);
  allow_redirected_files(inherited, landlock);
  allow_grants(plan, landlock);
  hand_over(control, Handle::ephemeral_home, sys::open_directory(plan.home));
  hand_over(control, Handle::run_folder, sys::open_directory(plan.run_folder));
  sys::Fd terminal = open_terminal(inherited, control);
  if (terminal) landlock.allow(terminal.get(), Landlock::Use::device);

  shed_capabilities(plan);
  landlock.enforce();
  sys::check(::chdir(plan.directory.c_str()), "enter", plan.directory);
  return terminal;
}

/// Serves the supervisor until the command has ended, and returns its wait status.
int serve(const policy::Plan& plan, const Inheritance& inherited, sys::Fd terminal,
          const Channel& control, const Channel& sockets) {
  // SIGTTOU would stop this process for handing the terminal on from the background.
  sys::SignalReader signals(sys::signal_set({SIGCHLD, SIGHUP, SIGWINCH, SIGTTOU}));
  const Filter filter = plan.syscalls ? compile_filter(*plan.syscalls) : Filter();
  Job job(plan, inherited, filter, std::move(terminal), control);
  Residents residents(plan, filter, job, control);
  // On init itself, so that one listener hears every process. Last, as no one answers it yet.
  hand_over(control, Handle::call_listener,
            plan.is_landlock() ? guard_calls(plan) : watch_calls(plan.watched_calls));
  control.send(Type::ready);
  // Init can live under the default filter, so every process inherits that, and the kernel compiles
  // it while the supervisor gets ready. Another may refuse calls that init needs.
  if (filter.empty()) install_filter(default_filter());
  while (!residents.are_done()) {
    std::array<pollfd, 3> events = {
        {{signals.fd(), POLLIN, 0}, {control.fd(), POLLIN, 0}, {sockets.fd(), POLLIN, 0}}};
    const int patience = residents.patience();
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), patience); }), "wait");
    if (const auto signal = signals.next()) job.on_signal(*signal);
    if (events[1].revents != 0) {
      auto message = control.receive();
      if (!message) ::_exit(1);
      residents.obey(std::move(*message));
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
  policy::Plan plan;
  sys::Fd terminal = set_up(plan, inherited, control, sockets);
  const int status = serve(plan, inherited, std::move(terminal), control, sockets);
  control.send(Type::exited, status, std::to_string(Job::end_all()));
  ::_exit(0);
} catch (const std::exception& error) {
  control.send_failure(error);
  ::_exit(1);
}

void run_init_in_place(const policy::Plan& plan, const Inheritance& inherited,
                       const Channel& control, const Channel& sockets) try {
  sys::Fd terminal = set_up_in_place(plan, inherited, control);
  // Without a pid namespace, ending the rest is left to the keeper.
  control.send(Type::exited, serve(plan, inherited, std::move(terminal), control, sockets), "0");
  ::_exit(0);
} catch (const std::exception& error) {
  control.send_failure(error);
  ::_exit(1);
}

}  // namespace jail::sandbox
