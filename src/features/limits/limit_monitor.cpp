#include "features/limits/limit_monitor.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "sandbox/inheritance.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::limits {
namespace {

using Clock = LimitWatch::Clock;

/// The supervisor, as its caller's job.
struct Caller {
  pid_t pid = ::getpid();
  pid_t group = ::getpgrp();

  /// Whoever waits for jail must get its status, even if the command has had it suspended.
  void wake() const {
    const std::string status = sys::read_file(sys::format("/proc/{}/status", pid)).value_or("");
    if (status.find("\nState:\tT") == std::string::npos) return;
    ::kill(group > 1 ? -group : pid, SIGCONT);
  }
};

bool await_input(int fd, std::optional<Clock::time_point> until) {
  constexpr int64_t kMaxLength = 86'400'000;
  int wait = -1;
  if (until) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*until - Clock::now());
    wait = static_cast<int>(std::clamp<int64_t>(left.count(), 0, kMaxLength));
  }
  pollfd event{fd, POLLIN, 0};
  return sys::retry([&] { return ::poll(&event, 1, wait); }) != 0;
}

/// Returns when the supervisor has closed the link, or has died.
Hits keep_watch(const WatchRequest& request, const sandbox::Usage& usage, int link,
                const Caller& caller) {
  LimitWatch watch(request, usage);
  for (;;) {
    const auto next = watch.look();
    if (watch.is_overdue()) caller.wake();
    while (await_input(link, next)) {
      char news = 0;
      if (::recv(link, &news, 1, 0) <= 0) return watch.hits();
      watch.note_activity();
    }
  }
}

}  // namespace

LimitMonitor::LimitMonitor(const WatchRequest& request, const sandbox::Usage& usage,
                           std::optional<Cgroup>& cgroup, pid_t init) {
  sys::Fd link;
  std::tie(link_, link) = sys::make_socket_pair(SOCK_SEQPACKET);
  const sys::Fd jail = sys::own(::syscall(SYS_pidfd_open, init, 0), "get hold of init");
  const Caller caller;
  pid_ = sys::check(::fork(), "start the process that holds the limits");
  if (pid_ != 0) return;

  try {
    ::setsid();  // What stops or kills the caller's job must not reach it.
    std::vector<int> kept = usage.descriptors();
    kept.insert(kept.end(), {link.get(), jail.get()});
    sandbox::close_all_but(kept);
    Hits hits = keep_watch(request, usage, link.get(), caller);
    ::syscall(SYS_pidfd_send_signal, jail.get(), SIGKILL, nullptr, 0);
    if (cgroup) {
      await_input(jail.get(), {});
      if (request.memory == LimitMethod::cgroup)
        hits.killed_for_memory = cgroup->killed_for_memory();
      if (request.processes == LimitMethod::cgroup) hits.processes = cgroup->refused_forks() > 0;
      cgroup.reset();
    }
    ::send(link.get(), &hits, sizeof hits, MSG_NOSIGNAL);
  } catch (const std::exception&) {
    ::syscall(SYS_pidfd_send_signal, jail.get(), SIGKILL, nullptr, 0);
  }
  ::_exit(0);
}

LimitMonitor::~LimitMonitor() { dismiss(); }

void LimitMonitor::note_activity() const {
  ::send(link_.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<Hits> LimitMonitor::dismiss() {
  if (pid_ == 0) return {};
  ::shutdown(link_.get(), SHUT_WR);
  sys::wait_for(pid_);
  pid_ = 0;
  Hits hits;
  if (::recv(link_.get(), &hits, sizeof hits, MSG_DONTWAIT) != sizeof hits) return {};
  return hits;
}

}  // namespace jail::limits
