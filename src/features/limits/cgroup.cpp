#include "features/limits/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "sandbox/proc_files.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::limits {
namespace {

constexpr const char* kTop = "/sys/fs/cgroup";
constexpr uint64_t kPeriodMicroseconds = 100'000;

std::string setting(const std::string& folder, const char* file) {
  return std::string(
      sys::trim(sys::read_file_at(AT_FDCWD, sys::join_path(folder, file)).value_or("")));
}

/// "" unless cgroup v2 is mounted in the usual place, and this process's cgroup shows there.
std::string own_cgroup() {
  struct statfs info {};
  if (::statfs(kTop, &info) != 0 || info.f_type != CGROUP2_SUPER_MAGIC) return {};
  for (const auto& line : sys::split(sys::read_file("/proc/self/cgroup").value_or(""), '\n')) {
    if (!line.starts_with("0::/") || line.starts_with("0::/..")) continue;
    std::string folder = sys::normalize(kTop + line.substr(3));
    if (sys::contains(sys::split(setting(folder, "cgroup.procs"), '\n'),
                      std::to_string(::getpid())))
      return folder;
  }
  return {};
}

/// A user can write only to what was delegated. Root can write anywhere, so systemd's mark decides.
bool is_delegated(const std::string& folder) {
  if (::access(folder.c_str(), W_OK) != 0) return false;
  if (::access((folder + "/cgroup.procs").c_str(), W_OK) != 0) return false;
  if (::geteuid() != 0 || ::access("/run/systemd/system", F_OK) != 0) return true;
  for (auto above = folder; above != kTop; above = sys::parent_of(above)) {
    for (const char* mark : {"trusted.delegate", "user.delegate"}) {
      if (::getxattr(above.c_str(), mark, nullptr, 0) > 0) return true;
    }
  }
  return false;
}

bool is_set(const std::string& value) { return !value.empty() && !value.starts_with("max"); }

/// Whether the cgroup has limits that the command would escape in a sibling cgroup. pids.max is
/// copied instead, since systemd sets it on every unit.
bool has_limits(const std::string& folder) {
  for (const char* file : {"memory.max", "memory.high", "memory.swap.max", "cpu.max", "io.max",
                           "cpuset.cpus", "cpuset.mems"}) {
    if (is_set(setting(folder, file))) return true;
  }
  return false;
}

}  // namespace

Delegation find_delegation() {
  const std::string own = own_cgroup();
  if (own.empty()) return {};
  // Only the top cgroup can both hold processes and give controllers to its children.
  if (own != kTop && has_limits(own)) return {};
  const std::string folder = own == kTop ? own : sys::parent_of(own);
  if (!is_delegated(folder)) return {};
  const std::string type = setting(folder, "cgroup.type");
  if (!type.empty() && type != "domain") return {};
  return {folder, sys::split(setting(folder, "cgroup.subtree_control"), ' ')};
}

std::vector<host::Grant> cgroup_grants() {
  struct statfs info {};
  if (::statfs(kTop, &info) != 0) return {};
  const bool is_v2 = info.f_type == CGROUP2_SUPER_MAGIC;
  const sys::Fd list(::open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC));
  if (!list) return {};
  std::vector<host::Grant> grants;
  const auto add = [&](const std::string& top, const std::string& path) {
    sys::Resolved own = sys::resolve(top + path);
    // A container without a cgroup namespace has its own cgroup mounted at the top.
    if (!own.exists()) own = sys::resolve(top);
    if (own.is_directory()) grants.push_back({own, host::Access::read, {"jail"}, top});
  };
  // Each line is ID:CONTROLLERS:PATH.
  for (const auto& line : sys::split(sys::read_all(list.get(), "/proc/self/cgroup"), '\n')) {
    const size_t start = line.find(':') + 1;
    const size_t end = line.find(":/", start);
    if (end == std::string::npos || line.find("/..") != std::string::npos) continue;
    const sys::Strings controllers = sys::split(line.substr(start, end - start), ',');
    if (is_v2 && controllers.empty()) add(kTop, line.substr(end + 1));
    for (const auto& name : controllers) {
      if (!is_v2 && (name == "memory" || name == "cpu"))
        add(sys::join_path(kTop, name), line.substr(end + 1));
    }
  }
  return grants;
}

Cgroup::Cgroup(const Limits& limits, const std::string& name, uint64_t own)
    : folder_(sys::join_path(limits.delegation.folder, name)) {
  sys::check(::mkdir(folder_.c_str(), 0755), "make the cgroup", folder_);
  try {
    apply(limits, own);
  } catch (...) {
    ::rmdir(folder_.c_str());
    throw;
  }
}

Cgroup::~Cgroup() {
  // The kernel may count a process for a moment after it has reported its end.
  for (int tries = 0; ::rmdir(folder_.c_str()) != 0 && errno == EBUSY && tries < 200; ++tries)
    ::usleep(5000);
}

void Cgroup::apply(const Limits& limits, uint64_t own) const {
  if (limits.memory.value != 0 && limits.delegation.has("memory")) {
    set("memory.max", std::to_string(limits.memory.value));
    // Otherwise memory above the limit would go to swap.
    if (!setting(folder_, "memory.swap.max").empty()) set("memory.swap.max", "0");
  }
  if (limits.delegation.has("pids")) {
    const std::string present = setting(own_cgroup(), "pids.max");
    uint64_t most = is_set(present) ? std::stoull(present) : UINT64_MAX;
    if (limits.processes.value != 0) most = std::min(most, limits.processes.value + own);
    if (most != UINT64_MAX) set("pids.max", std::to_string(most));
  }
  if (limits.cpus.value != 0 && limits.delegation.has("cpu")) {
    const uint64_t quota = limits.cpus.value * kPeriodMicroseconds / policy::kOneCpu;
    set("cpu.max", sys::format("{} {}", quota, kPeriodMicroseconds));
  }
}

void Cgroup::set(const char* file, const std::string& value) const {
  sys::write_file(sys::join_path(folder_, file), value);
}

void Cgroup::admit(pid_t pid) const { set("cgroup.procs", std::to_string(pid)); }

uint64_t Cgroup::killed_for_memory() const {
  return sandbox::number_after(setting(folder_, "memory.events"), "oom_kill ");
}

uint64_t Cgroup::refused_forks() const {
  return sandbox::number_after(setting(folder_, "pids.events"), "max ");
}

}  // namespace jail::limits
