#include "sandbox/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>

#include "plan/launch_spec.h"
#include "policy/network.h"
#include "sys/environment.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/mount_table.h"
#include "sys/text.h"

namespace jail::sandbox {
namespace {

/// The file's first line, or "" if it cannot be read.
std::string first_line(const std::string& file) {
  const sys::Fd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> text{};
  if (!fd || ::read(fd.get(), text.data(), text.size() - 1) < 0) return {};
  const std::string_view read = text.data();
  return std::string(read.substr(0, read.find('\n')));
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

Machine::Container container_around(const sys::Environment& environment) {
  using enum Machine::Container;
  if (!sys::value_of(environment, "KUBERNETES_SERVICE_HOST").empty()) return kubernetes;
  if (exists("/run/.containerenv")) return podman;
  return exists("/.dockerenv") ? docker : none;
}

std::string find_zero_limit() {
  for (const char* kind : {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"}) {
    const std::string name = sys::format("max_{}_namespaces", kind);
    if (first_line("/proc/sys/user/" + name) == "0") return "user." + name;
  }
  return {};
}

/// The kernel rejects this combination of flags with EINVAL before it checks any permission. So
/// another errno comes from a seccomp filter, which runs earlier.
bool is_clone_filtered() {
  return ::syscall(SYS_clone, CLONE_NEWUSER | CLONE_FS, 0, 0, 0, 0) < 0 && errno != EINVAL;
}

void read_mounts(Machine& machine) {
  const sys::Fd mountinfo(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
  if (!mountinfo) return;
  const std::vector<sys::MountEntry> mounts = sys::read_mount_table(mountinfo.get());
  // A mount whose root is outside a chroot is not listed.
  machine.in_chroot = !mounts.empty();
  for (const auto& [device, source, point] : mounts) {
    if (point == "/") machine.in_chroot = false;
    if (point.starts_with("/proc/") && !point.starts_with("/proc/sys/fs/binfmt_misc"))
      machine.proc_is_masked = true;
  }
}

}  // namespace

Machine Machine::read() {
  const sys::Environment environment = sys::current_environment();
  const std::string apparmor = first_line("/proc/self/attr/apparmor/current");
  Machine machine{
      .binary = sys::read_link(AT_FDCWD, "/proc/self/exe"),
      .container = container_around(environment),
      .in_jail = exists(plan::inside_path(policy::kProxySocket)),
      .is_root = ::geteuid() == 0,
      .is_wsl = sys::lower(first_line("/proc/sys/kernel/osrelease")).find("microsoft") !=
                std::string::npos,
      .zero_limit = find_zero_limit(),
      .unprivileged_clone_off = first_line("/proc/sys/kernel/unprivileged_userns_clone") == "0",
      .apparmor_restricts =
          first_line("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
      .label = apparmor.empty() ? first_line("/proc/self/attr/current") : apparmor,
      .modules = first_line("/sys/kernel/security/lsm"),
      .has_filter = ::prctl(PR_GET_SECCOMP) > 0,
      .filter_refuses_namespaces = is_clone_filtered(),
  };
  read_mounts(machine);
  return machine;
}

}  // namespace jail::sandbox
