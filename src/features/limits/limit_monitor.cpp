#include "features/limits/limit_monitor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "sandbox/proc_files.h"
#include "sys/process.h"

namespace jail::limits {
namespace {

using Clock = LimitWatch::Clock;

/// Continues the supervisor if it was suspended with the command, so that its caller gets the exit
/// status.
void wake_supervisor(pid_t pid, pid_t group) {
  if (sandbox::is_stopped(pid)) ::kill(group > 1 ? -group : pid, SIGCONT);
}

bool await_input(int fd, std::optional<Clock::time_point> until) {
  constexpr int64_t kMaxWaitMs = 86'400'000;
  int wait = -1;
  if (until) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*until - Clock::now());
    wait = static_cast<int>(std::clamp<int64_t>(left.count(), 0, kMaxWaitMs));
  }
  pollfd event{fd, POLLIN, 0};
  return sys::retry([&] { return ::poll(&event, 1, wait); }) != 0;
}

/// Returns when the supervisor has shut the channel down, or has died.
Hits keep_watch(StartWatching& order, const MonitorChannel::Peer& supervisor) {
  const sandbox::Usage usage(order.root.get(), order.folders, order.top, order.own);
  order.root.reset();
  LimitWatch watch(order.request, usage);
  supervisor.send(Watching{});
  for (;;) {
    const auto next = watch.look();
    if (watch.is_overdue()) wake_supervisor(order.supervisor, order.supervisor_group);
    while (await_input(supervisor.fd(), next)) {
      if (!supervisor.expect<TerminalUsed>()) return watch.hits();
      watch.note_activity();
    }
  }
}

/// However the watch ends, the jail ends with it.
Hits watch_and_end_jail(StartWatching order, const MonitorChannel::Peer& supervisor) {
  errno = EMFILE;  // The kernel drops a descriptor that this process has no room for.
  if (!order.init || !order.root) sys::throw_errno("get hold of the jail");
  std::optional<Cgroup> cgroup;
  if (!order.cgroup.empty()) cgroup.emplace(order.cgroup);
  const auto kill_init = [&] {
    ::syscall(SYS_pidfd_send_signal, order.init.get(), SIGKILL, nullptr, 0);
  };
  Hits hits;
  try {
    hits = keep_watch(order, supervisor);
  } catch (const std::exception&) {
    kill_init();
    throw;
  }
  kill_init();
  if (!cgroup) return hits;
  await_input(order.init.get(), {});
  if (order.request.memory == LimitMethod::cgroup)
    hits.killed_for_memory = cgroup->killed_for_memory();
  if (order.request.processes == LimitMethod::cgroup) hits.processes = cgroup->refused_forks() > 0;
  return hits;
}

}  // namespace

int run_limit_monitor() {
  // A signal that is sent to all of the user's jail processes is meant for the commands.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, "jail");
  const MonitorChannel::Peer supervisor{sys::Fd(STDIN_FILENO)};
  try {
    sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the limit monitor's memory");
    if (auto order = supervisor.expect<StartWatching>())
      supervisor.send(watch_and_end_jail(std::move(*order), supervisor));
    return 0;
  } catch (const std::exception& error) {
    supervisor.send(sandbox::to_failure(error));
    return 1;
  }
}

LimitMonitor::LimitMonitor(const WatchRequest& request, const sandbox::Jail& jail,
                           const sandbox::Usage& usage, const std::optional<Cgroup>& cgroup) {
  auto [ours, theirs] = MonitorChannel::pair();
  channel_ = std::move(ours);
  // It has a session of its own, so what stops or kills the caller's job does not reach it.
  process_.emplace(
      sys::Spawn{.argv = {"jail", kMonitorSubcommand}, .streams = {theirs.fd(), -1, -1}});
  theirs = {};
  channel_.send(
      StartWatching{.request = request,
                    .init = sys::own(::syscall(SYS_pidfd_open, jail.pid(), 0), "get hold of init"),
                    .root = ipc::duplicate(jail.root()),
                    .folders = usage.folders(),
                    .top = usage.top(),
                    .own = usage.own(),
                    .cgroup = cgroup ? cgroup->folder() : "",
                    .supervisor = ::getpid(),
                    .supervisor_group = ::getpgrp()});
  const auto answer = channel_.receive();
  if (!answer)
    throw sys::Error("the process that enforces the limits died at its start", "run: jail doctor");
  if (const auto* failure = std::get_if<sys::Error>(&*answer)) throw *failure;
}

LimitMonitor::~LimitMonitor() { dismiss(); }

void LimitMonitor::note_activity() const try {
  channel_.send(TerminalUsed{}, std::chrono::milliseconds(0));
} catch (const sys::Error&) {
  return;  // The channel is full of earlier messages, which say the same.
}

std::optional<Hits> LimitMonitor::dismiss() try {
  if (!process_) return {};
  ::shutdown(channel_.fd(), SHUT_WR);
  process_->wait();
  process_.reset();
  return channel_.expect<Hits>();
} catch (const sys::Error&) {
  return {};
}

}  // namespace jail::limits
