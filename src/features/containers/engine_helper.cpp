// The engine's helper and its relay, as protocol.h describes them. The helper trusts the
// supervisor's order. The relay trusts nothing that comes from the engine or its clients.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "features/containers/api_relay.h"
#include "features/containers/closed_files.h"
#include "features/containers/engine_init.h"
#include "features/containers/engine_root.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/seccomp.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::containers {
namespace {

/// Applies the cgroup, process limit and CPU affinity of the jail's init to this process. The other
/// limits find the engine in the jail's pid namespace.
void inherit_limits(const StartEngine& order) {
  if (!order.cgroup.empty()) sys::write_file(order.cgroup + "/cgroup.procs", "0");
  rlimit processes{};
  sys::check(::prlimit(order.init, RLIMIT_NPROC, nullptr, &processes), "read the jail's limits");
  sys::check(::setrlimit(RLIMIT_NPROC, &processes), "limit the number of processes");
  cpu_set_t cpus;
  sys::check(::sched_getaffinity(order.init, sizeof cpus, &cpus), "list the CPUs");
  sys::check(::sched_setaffinity(0, sizeof cpus, &cpus), "limit the CPUs");
}

/// Maps the user to root, and the subordinate ids to the ids from 1 on. False if there are none.
bool map_engine_ids(pid_t init, const std::string& file) {
  const std::string own = sys::read_file("/proc/self/" + file).value_or("");
  const sys::Strings lines = sys::split(own, '\n');
  std::string map = sys::format("0 {} 1\n", file == "uid_map" ? ::geteuid() : ::getegid());
  if (lines.size() > 1) {
    const sys::Strings range = sys::split(lines[1], ' ');
    map += sys::format("1 {} {}\n", range.at(0), range.at(2));
  }
  sys::write_file(sys::format("/proc/{}/{}", init, file), map);
  return lines.size() > 1;
}

void confine_relay() {
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the relay's memory");
  sandbox::drop_privileges();
  sandbox::Landlock landlock;
  landlock.allow(sys::open_directory(plan::kRunFolder).get(), sandbox::Landlock::Use::connect);
  landlock.enforce();
  sandbox::install_filter(sandbox::default_filter());
}

sys::Error engine_failure(int log) {
  constexpr off_t kTail = 1000;
  std::string text(kTail, '\0');
  const off_t from = std::max<off_t>(sys::stat_of(log).st_size - kTail, 0);
  text.resize(std::max<ssize_t>(::pread(log, text.data(), text.size(), from), 0));
  const sys::Strings lines = sys::split(text, '\n');
  return sys::Error(lines.empty() ? "podman was killed" : lines.back());
}

[[noreturn]] void run_relay(StartEngine& order, EngineBuilt built,
                            const EngineChannel::Peer& supervisor) {
  constexpr long kNamespaces =
      CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS;
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the relay to the helper");
  const sys::Fd log = sys::open_at(AT_FDCWD, kEngineLog, O_RDONLY | O_CREAT, 0600);
  sys::Fd api = listen_for_podman();
  const sys::Pipe release = sys::make_pipe();
  auto channel = sandbox::SocketChannel::pair();
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise root owns init's id maps.
  const auto init = static_cast<pid_t>(sys::check(
      ::syscall(SYS_clone, kNamespaces | SIGCHLD, 0, 0, 0, 0), "make the engine's namespaces"));
  if (init == 0) run_engine_init(order, api.get(), release.read.get(), channel.second);
  api.reset();
  channel.second.release();
  const sys::Fd exited = sys::own(::syscall(SYS_pidfd_open, init, 0), "get hold of the engine");
  const net::SocketSource engine = [&](int domain, int type, int protocol) {
    channel.first.send({domain, type, protocol});
    auto answer = channel.first.receive();
    if (!answer || !answer->socket) throw sys::Error("cannot make a socket for the engine");
    return std::move(answer->socket);
  };

  built.has_other_users = map_engine_ids(init, "uid_map");
  built.has_other_users = map_engine_ids(init, "gid_map") && built.has_other_users;
  link_networks(init, engine);
  built.init = sys::own(::syscall(SYS_pidfd_open, init, 0), "get hold of the engine");
  supervisor.send(std::move(built));
  sys::Loop loop;
  PortMirror ports(loop, engine);
  confine_relay();
  if (!supervisor.expect<RunEngine>()) ::_exit(0);
  sys::write_all(release.write.get(), "x", "a pipe");

  const ApiRelay relay(loop, std::move(order.listener), ports, supervisor);
  sys::Watch watch(loop, exited.get());
  watch.when_readable([&] { loop.stop(); });
  loop.run();
  supervisor.send(engine_failure(log.get()));
  ::_exit(0);
}

}  // namespace

int run_engine_helper() {
  const EngineChannel::Peer supervisor(ipc::duplicate(STDIN_FILENO));
  try {
    sandbox::replace_with_null(STDIN_FILENO);
    const sigset_t broken_pipe = sys::signal_set({SIGPIPE});
    ::sigprocmask(SIG_BLOCK, &broken_pipe, nullptr);
    std::optional<StartEngine> order = supervisor.expect<StartEngine>();
    if (!order) return 0;
    ::umask(022);
    inherit_limits(*order);
    sys::append(order->files.covered, search_closed_files(order->files));
    sys::check(::setns(order->namespaces.user.get(), CLONE_NEWUSER), "join the jail");
    sys::check(::setns(order->namespaces.net.get(), CLONE_NEWNET), "join the jail's network");
    sys::check(::setns(order->namespaces.pid.get(), CLONE_NEWPID), "join the jail's processes");
    EngineBuilt built = enter_engine_root(order->files, order->namespaces.mount.get(),
                                          sys::open_directory("/proc").get());
    order->namespaces = {};
    const pid_t relay = sys::check(::fork(), "start the engine's relay");
    if (relay == 0) {
      order->store_lock.reset();
      run_relay(*order, std::move(built), supervisor);
    }
    order->listener.reset();
    sys::wait_for(relay);
    // This process outlasts the jail, so the draft can be read even if the supervisor was killed.
    for (const auto& folder : built.writable) reclaim_files(folder);
  } catch (const std::exception& error) {
    supervisor.send(sandbox::to_failure(error));
  }
  ::_exit(0);
}

}  // namespace jail::containers
