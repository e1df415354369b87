#include "features/limits/feature.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include <algorithm>

#include "cli/commands.h"
#include "features/limits/limit_monitor.h"
#include "sandbox/process_tree.h"
#include "supervisor/run_context.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::limits {
namespace {

constexpr int kTimedOut = 124;

const char* describe(LimitMethod method) {
  switch (method) {
    case LimitMethod::cgroup:
      return "a cgroup";
    case LimitMethod::rlimit:
      return "RLIMIT_NPROC";
    case LimitMethod::pid_max:
      return "the jail's own pid_max";
    case LimitMethod::second_kernel:
      return "RLIMIT_NPROC in the second kernel";
    case LimitMethod::affinity:
      return "CPU affinity";
    default:
      return "watching the processes";
  }
}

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
      // The write monitor, so that the files which it makes in memory count.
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
    name_time(*hits, outcome);
    name_memory(*hits, outcome);
    name_processes(*hits, outcome);
    if (const std::string folder = usage_.full_folder(); !folder.empty()) {
      name("tmp", limits_.tmp,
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
  void name(const char* key, const policy::Sourced<uint64_t>& limit, const std::string& what,
            supervisor::Outcome& outcome) const {
    if (outcome.limit_hit.empty()) outcome.limit_hit = key;
    terminal::print_notice(
        terminal::Tone::error, what,
        {limit.origin.source.empty()
             ? sys::format("to allow more, set limits.{} in a profile", key)
             : "to allow more, raise " + context_.plan.user.show(limit.origin.str())});
  }

  void name_time(const Hits& hits, supervisor::Outcome& outcome) const {
    if (!hits.timeout && !hits.idle_timeout) return;
    const auto& limit = hits.timeout ? limits_.timeout : limits_.idle_timeout;
    name(hits.timeout ? "timeout" : "idle_timeout", limit,
         sys::format("the command reached the {} of {}, and was ended",
                     hits.timeout ? "timeout" : "idle timeout", policy::show_duration(limit.value)),
         outcome);
    outcome.status = W_EXITCODE(kTimedOut, 0);
    outcome.from_keyboard = false;
  }

  void name_memory(const Hits& hits, supervisor::Outcome& outcome) const {
    const uint64_t count = hits.killed_for_memory;
    if (count == 0) return;
    std::string victims = count > 1 ? sys::format("{} processes", count) : hits.first_killed;
    if (victims.empty()) victims = "a process";
    name("memory", limits_.memory,
         sys::format("the command reached the memory limit of {}, so {} {} killed",
                     policy::show_size(limits_.memory.value), victims, count > 1 ? "were" : "was"),
         outcome);
  }

  void name_processes(const Hits& hits, supervisor::Outcome& outcome) const {
    // A shell exits at the first refused fork, before the monitor's next check could see the limit
    // reached.
    const bool full_at_end =
        (request_.processes == LimitMethod::rlimit || request_.processes == LimitMethod::pid_max ||
         request_.processes == LimitMethod::second_kernel) &&
        outcome.status != 0 && outcome.left_running + 1 >= limits_.processes.value;
    if (!hits.processes && !full_at_end) return;
    name("processes", limits_.processes,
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

bool limits_resources(const Limits& limits) {
  return limits.memory.value != 0 || limits.processes.value != 0 || limits.cpus.value != 0;
}

void bound_folders(Limits& limits) {
  struct sysinfo machine {};
  sys::check(::sysinfo(&machine), "measure the memory");
  const uint64_t half = uint64_t{machine.totalram} * machine.mem_unit / 2;
  if (limits.tmp.value == 0 || limits.tmp.value > half) limits.tmp.value = half;
  if (limits.memory.value != 0 && limits.memory.value < limits.tmp.value)
    limits.tmp = limits.memory;
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  Limits& limits = out.findings.edit<Limits>() = plan.settings<Limits>();
  if (limits.tmp.value != 0 && !limits.tmp.origin.source.empty() && !plan.backend->can().mounts)
    plan.backend->refuse(limits.tmp.origin, "limit the size of temporary files");
  bound_folders(limits);
  out.tmpfs_size = limits.tmp.value;
  if (!limits_resources(limits)) return out;
  limits.delegation = find_delegation();
  if (cpu_method(limits) != LimitMethod::affinity) return out;
  if (limits.cpus.value < policy::kOneCpu) {
    limits.cpus.origin.fail(
        "a limit of less than one CPU needs a cgroup with the cpu controller, and none is "
        "delegated here",
        "ask for 1 or more");
  }
  limits.cpus.value -= limits.cpus.value % policy::kOneCpu;
  // Any process may widen its own affinity.
  out.syscalls.deny.push_back({"sched_setaffinity", limits.cpus.origin});
  return out;
}

plan::Additions show_cgroup(const plan::Plan& plan) {
  if (plan.request.bare) return {};
  plan::Additions out{.grants = cgroup_grants()};
  std::erase_if(out.grants, [&](const host::Grant& grant) {
    // The user's own rules for these folders come first.
    return plan.hide.reason(grant.path.real, true) != nullptr ||
           std::ranges::any_of(plan.facts.grants, [&](const host::Grant& other) {
             return sys::is_within(grant.shown_at, other.path.real) ||
                    sys::is_within(other.path.real, grant.shown_at);
           });
  });
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  const Limits& limits = plan.found<Limits>();
  plan::Rows& rows = explanation.under({"limits", "Limits", "limit"});
  const auto add = [&](const char* key, const policy::Sourced<uint64_t>& limit, auto show,
                       const std::string& rest) {
    if (limit.value == 0) return;
    rows.push_back(
        {key, show(limit.value) + rest, limit.origin.source.empty() ? "jail" : limit.origin.str()});
  };
  const auto by = [](LimitMethod method) { return sys::format(", by {}", describe(method)); };
  add("timeout", limits.timeout, policy::show_duration, "");
  add("idle_timeout", limits.idle_timeout, policy::show_duration, "");
  add("memory", limits.memory, policy::show_size, by(memory_method(limits)));
  add(
      "processes", limits.processes, [](uint64_t count) { return std::to_string(count); },
      by(process_method(limits, plan)));
  add("cpus", limits.cpus, policy::show_cpus, by(cpu_method(limits)));
  if (plan.backend->can().mounts)
    add("tmp", limits.tmp, policy::show_size, " for each folder in memory");
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  const Limits& limits = context.plan.found<Limits>();
  const bool any = limits_resources(limits) || limits.timeout.value != 0 ||
                   limits.idle_timeout.value != 0 || !limits.tmp.origin.source.empty();
  return any ? std::make_unique<RunningLimits>(context) : nullptr;
}

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--timeout", "DUR", "limits.timeout", "End the command after this long, such as 20m"},
      {"--idle-timeout", "DUR", "limits.idle_timeout", "End it when it is silent for this long"},
      {"--memory", "SIZE", "limits.memory", "Limit the memory of all its processes, such as 4G"},
      {"--processes", "N", "limits.processes", "Limit its processes and threads"},
      {"--cpus", "N", "limits.cpus", "Limit the CPUs that it uses"},
  };
  return kTable;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {kMonitorSubcommand, [](const cli::Call& /*call*/) { return run_limit_monitor(); }, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .contribute = contribute,
    .complete = show_cgroup,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::limits
