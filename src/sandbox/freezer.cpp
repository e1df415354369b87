#include "sandbox/freezer.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <set>

#include "sandbox/proc_files.h"
#include "sandbox/process_tree.h"

namespace jail::sandbox {
namespace {

using Clock = std::chrono::steady_clock;

// A process that waits for the disk, or for a vfork child, stops only when that wait is over.
constexpr std::chrono::milliseconds kTimeoutEach{200};
constexpr std::chrono::seconds kTotalTimeout{3};

/// The parent of `pid`, or 0 if `pid` has stopped or exited.
pid_t parent_if_running(pid_t pid) {
  const sys::Strings fields = stat_fields(pid);
  constexpr size_t kThreads = 17;
  if (fields.size() <= kThreads || fields[0] == "T") return 0;
  // A process whose main thread has exited looks like a zombie, although its other threads run.
  return fields[0] == "Z" && fields[kThreads] == "1" ? 0 : std::stoi(fields[1]);
}

}  // namespace

void Freezer::freeze() {
  frozen_ = true;
  std::set<pid_t> signalled(stopped_.begin(), stopped_.end());
  for (const auto end = Clock::now() + kTotalTimeout; Clock::now() < end;) {
    std::map<pid_t, pid_t> parents;
    for (const pid_t pid : other_processes()) {
      if (signalled.contains(pid)) continue;
      if (const pid_t parent = parent_if_running(pid)) parents[pid] = parent;
    }
    if (parents.empty()) return;
    const auto first = std::ssize(stopped_);
    for (const auto& [pid, parent] : parents) {
      if (parents.contains(parent)) continue;
      ::kill(pid, SIGSTOP);
      stopped_.push_back(pid);
      signalled.insert(pid);
    }
    const auto until = Clock::now() + kTimeoutEach;
    while (std::any_of(stopped_.begin() + first, stopped_.end(), parent_if_running) &&
           Clock::now() < until) {
      ::usleep(500);
    }
  }
  // Processes are being forked faster than they can be stopped one by one, so signal them all. In a
  // pid namespace that is a single kill(-1), which no fork escapes.
  signal_other_processes(SIGSTOP);
  stopped_.insert(stopped_.begin(), -1);
}

void Freezer::thaw() {
  for (; !stopped_.empty(); stopped_.pop_back()) {
    stopped_.back() < 0 ? signal_other_processes(SIGCONT) : void(::kill(stopped_.back(), SIGCONT));
  }
  frozen_ = false;
}

}  // namespace jail::sandbox
