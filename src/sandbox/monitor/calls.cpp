// Every allowed call that can change a file is in one of three classes.
//
// Monitored: those in kCalls.
// Refused: those in add_refusals().
// Harmless: writes through a descriptor, which only the monitor can have opened (write, ftruncate,
// fallocate, mmap, FICLONE); the times (utimensat); the owner, which cannot be given away without
// a capability (chown); and removexattr, which leaves the mode as it is.
#include "sandbox/monitor/calls.h"

#include <map>

#include "policy/syscalls.h"
#include "sandbox/landlock.h"
#include "sandbox/monitor/arguments.h"

namespace jail::sandbox::monitor {
namespace {

using Kind = Write::Kind;

constexpr Signature kCalls[] = {
    {"openat", Kind::open, "dpom"},
    {"open", Kind::open, "pom"},
    {"creat", Kind::open, "pm", true, O_CREAT | O_WRONLY | O_TRUNC},
    {"openat2", Kind::open, "dph"},
    {"truncate", Kind::truncate, "pl", true},
    {"mkdir", Kind::mkdir, "pm"},
    {"mkdirat", Kind::mkdir, "dpm"},
    {"mknod", Kind::mknod, "pm"},
    {"mknodat", Kind::mknod, "dpm"},
    {"bind", Kind::mknod, "b"},
    {"symlink", Kind::symlink, "Pp"},
    {"symlinkat", Kind::symlink, "Pdp"},
    {"link", Kind::link, "Pp"},
    {"linkat", Kind::link, "DPdpa"},
    {"unlink", Kind::unlink, "p"},
    {"unlinkat", Kind::unlink, "dpa"},
    {"rmdir", Kind::rmdir, "p"},
    {"rename", Kind::rename, "Pp"},
    {"renameat", Kind::rename, "DPdp"},
    {"renameat2", Kind::rename, "DPdpr"},
    {"chmod", Kind::chmod, "pm", true},
    {"fchmod", Kind::chmod, "fm"},
    {"fchmodat", Kind::chmod, "dpm", true},
    {"fchmodat2", Kind::chmod, "dpma", true},
    {"setxattr", Kind::chmod, "px", true},
    {"lsetxattr", Kind::chmod, "px"},
    {"fsetxattr", Kind::chmod, "fx"},
    {"setxattrat", Kind::chmod, "dpaX", true},
};

const Signature* signature_of(int number) {
  static const auto by_number = [] {
    std::map<int, const Signature*> all;
    for (const Signature& call : kCalls)
      all[policy::syscall_number(call.name).value_or(-1)] = &call;
    return all;
  }();
  const auto found = by_number.find(number);
  return found == by_number.end() ? nullptr : found->second;
}

bool landlock_guards_truncate() {
  static const bool guards = landlock_abi() >= kAbiGuardsTruncate;
  return guards;
}

}  // namespace

void add_refusals(SeccompRules& rules) {
  // The monitor's writes would escape a ruleset that a program inside has set for itself. So such
  // a program is told, as by a kernel without Landlock, that it cannot have one.
  for (const char* call : {"landlock_create_ruleset", "landlock_restrict_self"})
    rules.add(call, fail_with(EOPNOTSUPP));
  // Its flags could be changed to O_RDONLY | O_TRUNC after the monitor has read them.
  if (!landlock_guards_truncate()) rules.add("openat2", fail_with(ENOSYS));
  // Btrfs makes and removes subvolumes and snapshots by ioctl, which Landlock does not see.
  for (const uint32_t request : {0x9401, 0x940e, 0x940f, 0x9417, 0x9418, 0x943f})
    rules.add("ioctl", fail_with(EPERM), {{1, request, 0xffff}});
}

void add_write_rules(SeccompRules& rules, bool binds) {
  for (const Signature& call : kCalls) {
    if (const size_t at = call.layout.find('o'); at != std::string_view::npos) {
      const auto flags = static_cast<uint32_t>(at);
      rules.add(call.name, SECCOMP_RET_ALLOW, {{flags, 0, kWriteFlags}});
      rules.add(call.name, SECCOMP_RET_ALLOW, {with_bits(flags, O_PATH)});
    }
    if (binds || call.layout != "b") rules.add(call.name, SECCOMP_RET_USER_NOTIF);
  }
}

bool is_write_call(int number) { return signature_of(number) != nullptr; }

bool is_safe_to_continue(const Notification& notification) {
  const Signature& call = *signature_of(notification.number());
  if (call.kind == Kind::chmod) return false;
  if (landlock_guards_truncate()) return true;
  const size_t at = call.layout.find('o');
  if (at == std::string_view::npos) return call.kind != Kind::truncate;
  const uint64_t flags = notification.argument(at);
  return (flags & O_TRUNC) == 0 || (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR;
}

std::optional<Call> decode(const Caller& caller) {
  return read_arguments(caller, *signature_of(caller.notification().number()));
}

}  // namespace jail::sandbox::monitor
