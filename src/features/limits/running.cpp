#include "features/limits/running.h"

#include <sys/wait.h>

#include "features/limits/limit_monitor.h"
#include "sandbox/process_tree.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::limits {
namespace {

constexpr int kTimedOut = 124;  // As timeout(1) exits.

class RunningLimits : public supervisor::RunningFeature {
 public:
  explicit RunningLimits(const supervisor::RunContext& context)
      : context_(context),
        limits_(context.plan.found<Limits>()),
        request_{limits_, memory_method(limits_), process_method(limits_, context.plan),
                 context.job.relay() == nullptr || ::isatty(STDOUT_FILENO) == 0 ||
                     ::isatty(STDERR_FILENO) == 0},
        usage_(context.jail.usage(context.plan.spec)),
        terminal_timer_(context.loop) {
    const pid_t init = context.jail.pid();
    const LimitMethod cpus = cpu_method(limits_);
    if (cpus == LimitMethod::affinity) set_affinity(init, limits_.cpus.value / policy::kOneCpu);
    if (request_.processes == LimitMethod::rlimit)
      set_process_rlimit(init, limits_.processes.value + usage_.own());
    Limits for_cgroup = limits_;
    if (request_.processes == LimitMethod::second_kernel)
      context.jail.limit_processes(std::exchange(for_cgroup.processes.value, 0));
    if (request_.processes == LimitMethod::pid_max && !set_pid_max(init, limits_.processes.value))
      request_.processes = LimitMethod::watching;
    if (request_.memory == LimitMethod::cgroup || request_.processes == LimitMethod::cgroup ||
        cpus == LimitMethod::cgroup) {
      cgroup_.emplace(for_cgroup, "jail-" + context.plan.session, usage_.own());
    }

    monitor_.emplace(request_, context.jail, usage_, cgroup_);
    if (cgroup_) {
      cgroup_->admit(init);
      // Add the write monitor too, so that the files which it makes in memory count.
      for (const auto& child : sandbox::descendants_of(init)) cgroup_->admit(child.pid);
    }
    monitor_watch_.emplace(context.loop, monitor_->fd());
    // If the monitor dies, the run ends.
    monitor_watch_->when_readable([this] { context_.loop.stop(); });
    if (limits_.idle_timeout.value != 0 && context.job.line() != nullptr) follow_terminal();
  }

  void finish(supervisor::Outcome& outcome) override {
    const auto hits = monitor_->dismiss();
    if (!hits) {
      terminal::print_notice(
          terminal::Tone::error,
          "the process that enforces the limits has died, so the command was ended");
      return;
    }
    report_time(*hits, outcome);
    report_memory(*hits, outcome);
    report_processes(*hits, outcome);
    if (const std::string folder = usage_.full_folder(); !folder.empty()) {
      report("tmp", limits_.tmp,
             sys::format("{} is full: it reached the size limit of {}", folder,
                         policy::show_size(limits_.tmp.value)),
             outcome);
    }
  }

 private:
  void follow_terminal() {
    const uint64_t moved = context_.job.activity();
    if (std::exchange(bytes_moved_, moved) != moved) monitor_->note_activity();
    terminal_timer_.start(idle_step(limits_), [this] { follow_terminal(); });
  }

  /// Reports a limit that was hit, even under -q, since the status alone would not say why the
  /// command ended.
  void report(const char* key, const policy::Sourced<uint64_t>& limit, const std::string& what,
              supervisor::Outcome& outcome) const {
    if (outcome.limit_hit.empty()) outcome.limit_hit = key;
    terminal::print_notice(
        terminal::Tone::error, what,
        {limit.origin.source.empty()
             ? sys::format("to allow more, set limits.{} in a profile", key)
             : "to allow more, raise " + context_.plan.user.show(limit.origin.str())});
  }

  void report_time(const Hits& hits, supervisor::Outcome& outcome) const {
    if (!hits.timeout && !hits.idle_timeout) return;
    const auto& limit = hits.timeout ? limits_.timeout : limits_.idle_timeout;
    report(
        hits.timeout ? "timeout" : "idle_timeout", limit,
        sys::format("the command reached the {} of {}, and was ended",
                    hits.timeout ? "timeout" : "idle timeout", policy::show_duration(limit.value)),
        outcome);
    outcome.status = W_EXITCODE(kTimedOut, 0);
    outcome.from_keyboard = false;
  }

  void report_memory(const Hits& hits, supervisor::Outcome& outcome) const {
    const uint64_t count = hits.killed_for_memory;
    if (count == 0) return;
    std::string victims = count > 1 ? sys::format("{} processes", count) : hits.first_killed;
    if (victims.empty()) victims = "a process";
    report(
        "memory", limits_.memory,
        sys::format("the command reached the memory limit of {}, so {} {} killed",
                    policy::show_size(limits_.memory.value), victims, count > 1 ? "were" : "was"),
        outcome);
  }

  void report_processes(const Hits& hits, supervisor::Outcome& outcome) const {
    // A shell exits at the first refused fork, before the monitor's next check could see the limit
    // reached.
    const bool full_at_end =
        (request_.processes == LimitMethod::rlimit || request_.processes == LimitMethod::pid_max ||
         request_.processes == LimitMethod::second_kernel) &&
        outcome.status != 0 && outcome.left_running + 1 >= limits_.processes.value;
    if (!hits.processes && !full_at_end) return;
    report("processes", limits_.processes,
           sys::format("the command reached the limit of {} processes and threads{}",
                       limits_.processes.value, hits.ended_for_processes ? ", and was ended" : ""),
           outcome);
  }

  const supervisor::RunContext& context_;
  const Limits& limits_;
  WatchRequest request_;
  sandbox::Usage usage_;
  std::optional<Cgroup> cgroup_;
  std::optional<LimitMonitor> monitor_;
  std::optional<sys::Watch> monitor_watch_;
  sys::Timer terminal_timer_;
  uint64_t bytes_moved_ = 0;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> enforce_limits(const supervisor::RunContext& context) {
  return std::make_unique<RunningLimits>(context);
}

}  // namespace jail::limits
