#include "features/limits/feature.h"

#include <sys/sysinfo.h>

#include <algorithm>

#include "cli/commands.h"
#include "features/limits/limit_monitor.h"
#include "features/limits/running.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::limits {
namespace {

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
  out.findings.edit<sandbox::InheritedLimits>().any = true;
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
  return any ? enforce_limits(context) : nullptr;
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
