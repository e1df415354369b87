#include "features/limits/limit_watch.h"

#include <algorithm>
#include <csignal>

#include "sandbox/jail.h"

namespace jail::limits {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds kNever = milliseconds::max();
constexpr milliseconds kSoonest = 20ms;
constexpr milliseconds kLatest = 250ms;
constexpr milliseconds kMemfdStep = 500ms;

// The assumed growth of a runaway command, per millisecond. The next check comes before it could
// reach the limit at that rate.
constexpr uint64_t kBytesPerMillisecond = 4 << 20;
constexpr uint64_t kProcessesPerMillisecond = 4;

milliseconds time_to_use(uint64_t room, uint64_t pace) {
  return std::clamp(milliseconds(room / pace), kSoonest, kLatest);
}

/// A mapped file in /dev/shm shows both as a mapping and as a file. Taking the greater of the two
/// sums never counts it twice.
uint64_t total_of(const std::vector<sandbox::Member>& members, uint64_t file_bytes) {
  uint64_t own = 0;
  uint64_t mapped = 0;
  for (const auto& member : members) {
    own += member.private_bytes;
    mapped += member.shared_bytes;
  }
  return own + std::max(mapped, file_bytes);
}

}  // namespace

milliseconds idle_step(const Limits& limits) {
  return std::clamp<milliseconds>(milliseconds(limits.idle_timeout.value / 10), kSoonest, 1s);
}

LimitWatch::LimitWatch(const WatchRequest& request, const sandbox::Usage& usage)
    : request_(request), usage_(usage) {}

std::optional<LimitWatch::Clock::time_point> LimitWatch::look() {
  const auto now = Clock::now();
  Delay delay = check_time(now);
  const bool counts = request_.processes != LimitMethod::none &&
                      request_.processes != LimitMethod::cgroup &&
                      request_.processes != LimitMethod::second_kernel;
  if (counts || request_.memory == LimitMethod::watching) {
    std::vector<sandbox::Member> members = usage_.members();
    if (counts) delay = std::min(delay, check_processes(members));
    if (request_.memory == LimitMethod::watching)
      delay = std::min(delay, check_memory(std::move(members), now));
  }
  if (delay == kNever) return {};
  return Clock::now() + delay;
}

Hits LimitWatch::hits() const {
  Hits hits = hits_;
  // The command may have ended in time, with jail still showing its output.
  if (!asked_to_end_) hits.timeout = hits.idle_timeout = false;
  return hits;
}

LimitWatch::Delay LimitWatch::check_time(Clock::time_point now) {
  if (is_overdue()) return end_command(now);
  Delay delay = kNever;
  if (const Delay limit(request_.limits.timeout.value); limit != 0ms) {
    delay = std::chrono::ceil<Delay>(started_ + limit - now);
    hits_.timeout = delay <= 0ms;
  }
  if (const Delay limit(request_.limits.idle_timeout.value); limit != 0ms && !hits_.timeout) {
    const uint64_t mark = request_.output_unseen ? usage_.write_mark() : 0;
    if (std::exchange(write_mark_, mark) != mark) last_active_ = now;
    // The supervisor's report of terminal activity may be one step late.
    const Delay step = idle_step(request_.limits);
    hits_.idle_timeout = now >= last_active_ + limit + step;
    delay = std::min(delay, step);
  }
  return is_overdue() ? end_command(now) : delay;
}

LimitWatch::Delay LimitWatch::end_command(Clock::time_point now) {
  if (!asked_to_end_) {
    if (!usage_.signal_all(SIGTERM)) return kSoonest;  // It has yet to start, or has ended.
    usage_.signal_all(SIGCONT);                        // A stopped process could not clean up.
    asked_to_end_ = now;
  }
  // Init ends whatever this misses, once the command is gone.
  if (now >= *asked_to_end_ + sandbox::kGrace) usage_.signal_all(SIGKILL);
  return kLatest;
}

LimitWatch::Delay LimitWatch::check_processes(const std::vector<sandbox::Member>& members) {
  const uint64_t limit = request_.limits.processes.value;
  uint64_t count = 0;
  for (const auto& member : members) count += member.threads;
  if (request_.processes != LimitMethod::watching) {
    // The kernel refuses the fork, and keeps no record of it.
    hits_.processes = hits_.processes || count >= limit;
    if (hits_.processes) return kNever;
  } else if (count > limit) {
    hits_.processes = hits_.ended_for_processes = true;
    usage_.signal_all(SIGKILL);
  }
  return time_to_use(limit - std::min(count, limit), kProcessesPerMillisecond);
}

LimitWatch::Delay LimitWatch::check_memory(std::vector<sandbox::Member> members,
                                           Clock::time_point now) {
  const uint64_t limit = request_.limits.memory.value;
  // A killed process takes a while to free its memory. It is left out, so that no other process is
  // killed meanwhile.
  std::erase_if(dying_, [&](const std::string& pid) {
    return std::none_of(members.begin(), members.end(), [&](auto& it) { return it.pid == pid; });
  });
  std::erase_if(members, [&](const sandbox::Member& it) { return sys::contains(dying_, it.pid); });
  const uint64_t in_folders = usage_.folder_bytes();
  const auto total = [&] { return total_of(members, in_folders + memfd_bytes_); };

  // The cheap figures never count too little, so the expensive ones are needed only above the
  // limit.
  if (now >= memfds_due_ || total() > limit) {
    memfd_bytes_ = usage_.memfd_bytes(members);
    memfds_due_ = now + kMemfdStep;
  }
  if (total() <= limit) return time_to_use(limit - total(), kBytesPerMillisecond);
  for (auto& member : members) usage_.refine(member);
  if (total() <= limit) return time_to_use(limit - total(), kBytesPerMillisecond);

  // The largest go first, as under a cgroup, so that an agent outlives its runaway test.
  std::sort(members.begin(), members.end(), [](const sandbox::Member& a, const sandbox::Member& b) {
    return a.private_bytes + a.shared_bytes < b.private_bytes + b.shared_bytes;
  });
  for (; !members.empty() && total() > limit; members.pop_back()) {
    const sandbox::Member& largest = members.back();
    if (!usage_.signal(largest.pid, SIGKILL)) continue;
    dying_.push_back(largest.pid);
    if (hits_.killed_for_memory++ == 0) hits_.first_killed = largest.name;
    memfd_bytes_ -= std::min(memfd_bytes_, usage_.memfd_bytes({largest}));
  }
  return kSoonest;
}

}  // namespace jail::limits
