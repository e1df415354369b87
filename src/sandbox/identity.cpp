#include "sandbox/identity.h"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include <algorithm>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox {
namespace {

/// An id map that covers every id of this process's user namespace. Each id maps to itself, except
/// that `a` and `b` are swapped. Init can then reach any of root's mount sources, and `ls -l` shows
/// the true owners.
std::string whole_map(const char* own_map, uint64_t a, uint64_t b) {
  std::string map;
  const auto add = [&](uint64_t inside, uint64_t outside, uint64_t count) {
    if (count > 0) map += sys::format("{} {} {}\n", inside, outside, count);
  };
  for (const auto& line : sys::split(sys::read_file(own_map).value_or(""), '\n')) {
    const sys::Strings fields = sys::split(line, ' ');
    uint64_t next = std::stoull(fields.at(0));
    const uint64_t end = next + std::stoull(fields.at(2));
    for (const uint64_t traded : {std::min(a, b), std::max(a, b)}) {
      if (a == b || traded < next || traded >= end) continue;
      add(next, next, traded - next);
      add(traded, traded == a ? b : a, 1);
      next = traded + 1;
    }
    add(next, next, end - next);
  }
  return map;
}

bool may_map_others() {
  cap_t held = ::cap_get_proc();
  const auto has = [&](cap_value_t capability) {
    cap_flag_value_t flag = CAP_CLEAR;
    return ::cap_get_flag(held, capability, CAP_EFFECTIVE, &flag) == 0 && flag == CAP_SET;
  };
  const bool result = held != nullptr && has(CAP_SETUID) && has(CAP_SETGID);
  ::cap_free(held);
  return result;
}

}  // namespace

void map_ids(pid_t init, const plan::LaunchSpec& spec, const SubordinateIds& more) {
  if (more.map && more.map(init)) return;
  const auto write = [&](const char* file, const std::string& content) {
    sys::write_file(sys::format("/proc/{}/{}", init, file), content);
  };
  if (spec.ids.uid == 0 && may_map_others()) {
    write("uid_map", whole_map("/proc/self/uid_map", spec.ids.uid, spec.host_ids.uid));
    write("gid_map", whole_map("/proc/self/gid_map", spec.ids.gid, spec.host_ids.gid));
    return;
  }
  write("setgroups", "deny");
  write("uid_map", sys::format("{} {} 1\n", spec.ids.uid, spec.host_ids.uid));
  write("gid_map", sys::format("{} {} 1\n", spec.ids.gid, spec.host_ids.gid));
}

void assume_ids(const plan::LaunchSpec& spec) {
  const auto [uid, gid] = spec.ids;
  // Root's supplementary groups, such as disk and shadow, give access to files without any
  // capability. Only root may drop groups.
  if (uid == 0 && ::setgroups(0, nullptr) != 0 && errno != EPERM) sys::throw_errno("drop groups");
  sys::check(::setresgid(gid, gid, gid), "set the group id");
  sys::check(::setresuid(uid, uid, uid), "set the user id");
}

void drop_privileges() {
  // Empties the permitted, effective, inheritable, ambient and bounding sets, and locks the
  // securebits so that uid 0 regains nothing from execve.
  sys::check(::cap_set_mode(CAP_MODE_NOPRIV), "drop capabilities");
  // libcap ignores a failure to empty the bounding set, so check it. PR_CAPBSET_READ gives EINVAL
  // after the last capability.
  int held = 0;
  for (int capability = 0; held == 0; ++capability) held = ::prctl(PR_CAPBSET_READ, capability);
  if (held > 0 || errno != EINVAL) throw sys::Error("cannot empty the capability bounding set");
  forbid_new_privileges();
}

void forbid_new_privileges() {
  sys::check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

}  // namespace jail::sandbox
