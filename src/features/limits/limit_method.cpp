#include "features/limits/limit_method.h"

#include <linux/securebits.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <cstring>

#include "sandbox/checks.h"
#include "sys/files.h"

namespace jail::limits {
namespace {

constexpr const char* kPidMax = "/proc/sys/kernel/pid_max";
constexpr const char* kLastPid = "/proc/sys/kernel/ns_last_pid";
constexpr uint64_t kReservedPids = 300;  // Once past these, the kernel never hands them out again.
constexpr uid_t kNobody = 65534;

bool has_pid_max_per_namespace() {
  utsname system{};
  return ::uname(&system) == 0 && ::strverscmp(system.release, "6.14") >= 0 &&
         ::access(kPidMax, W_OK) == 0 && ::access(kLastPid, W_OK) == 0;
}

}  // namespace

LimitMethod memory_method(const Limits& limits) {
  if (limits.memory.value == 0) return LimitMethod::none;
  return limits.delegation.has("memory") ? LimitMethod::cgroup : LimitMethod::watching;
}

LimitMethod process_method(const Limits& limits, const plan::Plan& plan) {
  if (limits.processes.value == 0) return LimitMethod::none;
  if (plan.backend->can().own_kernel) return LimitMethod::second_kernel;
  if (limits.delegation.has("pids")) return LimitMethod::cgroup;
  // Without namespaces, the next two would count or limit the host's processes.
  if (!plan.backend->can().own_ids) return LimitMethod::watching;
  if (plan.spec.host_ids.uid != 0) return LimitMethod::rlimit;
  return has_pid_max_per_namespace() ? LimitMethod::pid_max : LimitMethod::watching;
}

LimitMethod cpu_method(const Limits& limits) {
  if (limits.cpus.value == 0) return LimitMethod::none;
  return limits.delegation.has("cpu") ? LimitMethod::cgroup : LimitMethod::affinity;
}

void set_process_rlimit(pid_t init, uint64_t processes) {
  // The kernel counts processes for each user namespace, so only the jail's count.
  rlimit limit{};
  sys::check(::prlimit(init, RLIMIT_NPROC, nullptr, &limit), "read the limit on processes");
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, processes);
  limit.rlim_max = std::min<rlim_t>(limit.rlim_max, processes);
  sys::check(::prlimit(init, RLIMIT_NPROC, &limit, nullptr), "limit the number of processes");
}

bool set_pid_max(pid_t init, uint64_t processes) {
  const sys::Fd handle = sys::own(::syscall(SYS_pidfd_open, init, 0), "get hold of init");
  const auto write_inside = [&] {
    // Writing a namespace's pid_max needs a capability, and writing a machine-wide one needs uid 0.
    // With the capability and another uid, no kernel lets this write affect the whole machine.
    sys::check(::prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP), "keep capabilities");
    sys::check(::seteuid(kNobody), "leave uid 0");
    sys::write_file(kLastPid, std::to_string(kReservedPids));
    sys::write_file(kPidMax, std::to_string(kReservedPids + processes));
    return "";
  };
  // pid_max belongs to the writer's own pid namespace, and setns(2) moves only later children into
  // one.
  const auto join = [&] {
    sys::check(::setns(handle.get(), CLONE_NEWPID), "join the jail");
    const sandbox::Check written = sandbox::try_in_child("", write_inside);
    if (!written.ok) throw sys::Error(written.detail);
    return "";
  };
  return sandbox::try_in_child("", join).ok;
}

void set_affinity(pid_t init, uint64_t cpus) {
  cpu_set_t allowed;
  sys::check(::sched_getaffinity(init, sizeof allowed, &allowed), "list the CPUs");
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  // Starting where the scheduler has put this process spreads jails over the machine.
  const int first = std::max(::sched_getcpu(), 0);
  for (int i = 0; i < CPU_SETSIZE && cpus > 0; ++i) {
    const int cpu = (first + i) % CPU_SETSIZE;
    if (!CPU_ISSET(cpu, &allowed)) continue;
    CPU_SET(cpu, &chosen);
    --cpus;
  }
  sys::check(::sched_setaffinity(init, sizeof chosen, &chosen), "limit the CPUs");
}

}  // namespace jail::limits
