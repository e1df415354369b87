#include "sandbox/checks.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>

#include "sandbox/diagnosis.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/messages.h"
#include "sandbox/seccomp.h"
#include "sandbox/seccomp_notify.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/mounts.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

std::string try_user_namespace() {
  enter_namespaces(CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP);
  return "with ipc, uts and cgroup namespaces";
}

std::string try_mounts() {
  enter_namespaces(CLONE_NEWNS);
  const sys::Fd root = sys::new_filesystem("tmpfs", {}, 0);
  sys::attach(root.get(), sys::open_directory("/proc").get(), "tmpfs");
  sys::clone_tree(sys::open_directory("/dev").get(), sys::kReadOnly, "/dev");
  sys::new_filesystem("devpts", {}, 0);
  sys::check(::fchdir(root.get()), "enter a new root");
  sys::check(::syscall(SYS_pivot_root, ".", "."), "switch to a new root");
  return "tmpfs, read-only binds, PTYs and a new root";
}

std::string try_proc() {
  enter_namespaces(CLONE_NEWNS | CLONE_NEWPID);
  const Check inner = try_in_child("", [] {
    sys::new_filesystem("proc", {}, sys::kNoSetuid | sys::kNoDevices | sys::kNoExec);
    return "";
  });
  if (!inner.ok) throw sys::Error(inner.detail, {}, inner.error);
  return "with its own /proc";
}

std::string try_network() {
  enter_namespaces(CLONE_NEWNET);
  const sys::Fd socket = sys::own(::socket(AF_INET, SOCK_DGRAM, 0), "make a socket");
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, 2);
  request.ifr_flags = IFF_UP;
  sys::check(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring loopback up");
  return "with loopback";
}

std::string try_landlock() {
  sys::check(::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION),
             "use Landlock");
  forbid_new_privileges();
  Landlock().enforce();
  if (sys::try_open(AT_FDCWD, "/", O_RDONLY)) throw sys::Error("Landlock did not refuse a read");
  const int abi = landlock_abi();
  return sys::format(
      "ABI {}{}", abi,
      abi >= kAbiGuardsSockets
          ? ""
          : "; a socket that you make in a granted folder is hidden only after a moment");
}

std::string try_seccomp() {
  forbid_new_privileges();
  install_filter(default_filter());
  if (::syscall(SYS_clone3, nullptr, 0) == 0 || errno != ENOSYS)
    throw sys::Error("the filter did not refuse a call");
  return sys::format("{} instructions", default_filter().size());
}

std::string try_minimum_kernel() {
  require_minimum_kernel();
  return landlock_abi() == 0 ? "has the seccomp features of Linux 5.19"
                             : "has the features of Linux 5.19";
}

std::string try_listener() {
  sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_fprog program{1, &allow};
  forbid_new_privileges();
  sys::check(
      ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program),
      "listen to system calls");
  return "available";
}

bool stops_landlock(const Check& check) { return !check.ok && !check.is_namespace; }

struct Trial {
  Feature feature;
  const char* name;
  std::string (*attempt)();
};

constexpr Trial kTrials[] = {
    {Feature::user_namespace, "user namespace", try_user_namespace},
    {Feature::mounts, "mount namespace", try_mounts},
    {Feature::proc, "pid namespace", try_proc},
    {Feature::network, "network namespace", try_network},
    {Feature::landlock, "Landlock", try_landlock},
    {Feature::seccomp, "seccomp", try_seccomp},
    {Feature::minimum_kernel, "kernel", try_minimum_kernel},
    {Feature::listener, "seccomp listener", try_listener},
};

}  // namespace

void enter_namespaces(int more) {
  const auto uid = ::geteuid();
  const auto gid = ::getegid();
  sys::check(::unshare(CLONE_NEWUSER), "make a user namespace");
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise root owns the three files.
  sys::write_file("/proc/self/setgroups", "deny");
  sys::write_file("/proc/self/uid_map", sys::format("{0} {0} 1", uid));
  sys::write_file("/proc/self/gid_map", sys::format("{0} {0} 1", gid));
  ::prctl(PR_SET_DUMPABLE, 0);
  sys::check(::unshare(more), "make the namespace");
}

void require_minimum_kernel() {
  const auto refuse = [](std::string_view lack) {
    throw sys::Error(sys::format("this kernel is too old: {}", lack), kUseNewerKernel);
  };
  // A kernel with no Landlock at all may only have it turned off, which has a fix of its own.
  if (landlock_abi() == 1)
    refuse("it has Landlock ABI 1, under which no file can be moved between folders");
  if (!has_killable_notifications()) refuse("seccomp lacks SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV");
}

Check try_in_child(std::string name, const std::function<std::string()>& attempt) {
  using Result = std::variant<std::string, sys::Error>;
  auto [ours, theirs] = ipc::Channel<std::monostate, Result>::pair();
  const pid_t child = sys::check(::fork(), "start a check");
  if (child == 0) {
    Result result;
    try {
      result = attempt();
    } catch (const std::exception& error) {
      result = to_failure(error);
    }
    try {
      theirs.send(result);
    } catch (const sys::Error&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  theirs = {};
  const auto message = ours.receive();
  sys::wait_for(child);
  if (!message) return {std::move(name), false, "the check was killed"};
  if (const auto* detail = std::get_if<std::string>(&*message))
    return {std::move(name), true, *detail};
  const auto& error = std::get<sys::Error>(*message);
  return {std::move(name), false, error.what(), error.fix(), "", error.code()};
}

bool can_have_listener() {
  // Only a filter can hold a listener, so most runs need no trial.
  static const bool can = ::prctl(PR_GET_SECCOMP) == 0 || try_in_child("", try_listener).ok;
  return can;
}

std::vector<Check> check_kernel() {
  const Machine machine = Machine::read();
  std::vector<Check> checks;
  for (const Trial& trial : kTrials) {
    Check& check = checks.emplace_back(try_in_child(trial.name, trial.attempt));
    check.required = trial.feature != Feature::listener;
    check.is_namespace = trial.feature <= Feature::network;
    if (check.ok) continue;
    // Every other namespace is made in a user namespace, and fails with it.
    const bool follows = check.is_namespace && !checks.front().ok;
    const Diagnosis found = follows
                                ? diagnose(Feature::user_namespace, checks.front().error, machine)
                                : diagnose(trial.feature, check.error, machine);
    if (!check.required)
      check.detail += "; a run's writes go to a draft, which is applied when it ends";
    check.cause = found.cause;
    check.fix = found.fix;
  }
  if (machine.in_jail || std::ranges::any_of(checks, stops_landlock)) return checks;
  for (Check& check : checks) {
    if (!check.ok)
      check.fix += "; or, with weaker isolation and no namespaces: jail --isolation landlock …";
  }
  return checks;
}

std::string launch_advice(bool landlock_only) {
  for (const Check& check : check_kernel()) {
    if (landlock_only ? stops_landlock(check) : !check.ok && check.required) return check.fix;
  }
  return kSeeDoctor;
}

}  // namespace jail::sandbox
