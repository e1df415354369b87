#include "sandbox/seccomp.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstring>
#include <memory>

#include "sys/files.h"

namespace jail::sandbox {
namespace {

class Compiler {
 public:
  explicit Compiler(uint32_t otherwise) : context_(::seccomp_init(otherwise), ::seccomp_release) {
    if (!context_) throw sys::Error("cannot start libseccomp");
    // Calls of another ABI (i386, x32) have other numbers, so all of them are refused.
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  }

  void use_binary_search() {
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2));
  }

  void add(uint32_t action, const std::string& call,
           std::initializer_list<scmp_arg_cmp> when = {}) {
    const int number = policy::syscall_number(call).value_or(-1);
    if (number < 0) return;  // Not on this architecture.
    check(::seccomp_rule_add_array(context_.get(), action, number,
                                   static_cast<unsigned>(when.size()), when.begin()));
  }

  Filter finish() {
    const sys::Fd file = sys::own(::memfd_create("filter", MFD_CLOEXEC), "make a memory file");
    check(::seccomp_export_bpf(context_.get(), file.get()));
    sys::check(::lseek(file.get(), 0, SEEK_SET), "read the filter");
    const std::string bytes = sys::read_all(file.get(), "the filter");
    Filter filter(bytes.size() / sizeof(sock_filter));
    std::memcpy(filter.data(), bytes.data(), bytes.size());
    return filter;
  }

 private:
  static void check(int result) {
    errno = -result;
    sys::check(result, "compile the seccomp filter");
  }

  std::unique_ptr<void, decltype(&::seccomp_release)> context_;
};

Filter allowlist(const policy::SyscallRules& rules) {
  Compiler compiler(SCMP_ACT_ERRNO(ENOSYS));
  compiler.use_binary_search();
  for (const auto& call : rules.allowed) compiler.add(SCMP_ACT_ALLOW, call);
  for (const auto& call : rules.refused) compiler.add(SCMP_ACT_ERRNO(EPERM), call);
  return compiler.finish();
}

/// Refuses the dangerous uses of calls that programs need.
Filter argument_checks(bool allows_namespaces) {
  constexpr uint64_t kNewTime = 0x80;
  constexpr uint64_t kLow32 = 0xffffffff;  // The kernel ignores the rest of an ioctl's request.
  Compiler compiler(SCMP_ACT_ALLOW);
  for (const uint64_t flag : {CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC,
                              CLONE_NEWUTS, CLONE_NEWCGROUP}) {
    // The owner of a cgroup namespace can mount cgroup2, and write the limits of its own cgroup.
    if (allows_namespaces && flag != CLONE_NEWCGROUP) continue;
    for (const char* call : {"clone", "unshare"}) {
      compiler.add(SCMP_ACT_ERRNO(EPERM), call, {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
    }
  }
  compiler.add(SCMP_ACT_ERRNO(EPERM), "unshare", {{0, SCMP_CMP_MASKED_EQ, kNewTime, kNewTime}});
  for (const uint64_t request : {TIOCSTI, TIOCLINUX, TIOCSETD}) {
    compiler.add(SCMP_ACT_ERRNO(EPERM), "ioctl", {{1, SCMP_CMP_MASKED_EQ, kLow32, request}});
  }
  // AF_VSOCK reaches the hypervisor from any network namespace, and the other rare families only
  // add attack surface.
  for (const char* call : {"socket", "socketpair"}) {
    compiler.add(SCMP_ACT_ERRNO(EAFNOSUPPORT), call, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
    for (uint64_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
      if (family == AF_INET6) continue;
      compiler.add(SCMP_ACT_ERRNO(EAFNOSUPPORT), call, {{0, SCMP_CMP_EQ, family, 0}});
    }
  }
  return compiler.finish();
}

}  // namespace

Filter compile_filter(const policy::SyscallRules& rules, bool allows_namespaces) {
  // libseccomp cannot say "allow, except with these arguments", and each installed filter costs
  // time. So the two programs are joined: where the first would allow, it jumps to the second.
  Filter filter = allowlist(rules);
  for (size_t i = 0; i < filter.size(); ++i) {
    if (filter[i].code == (BPF_RET | BPF_K) && filter[i].k == SECCOMP_RET_ALLOW) {
      filter[i] = {BPF_JMP | BPF_JA, 0, 0, static_cast<uint32_t>(filter.size() - i - 1)};
    }
  }
  const Filter checks = argument_checks(allows_namespaces);
  filter.insert(filter.end(), checks.begin(), checks.end());
  return filter;
}

void install_filter(std::span<const sock_filter> filter) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()),
                           const_cast<sock_filter*>(filter.data())};
  sys::check(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program),
             "install the seccomp filter");
}

}  // namespace jail::sandbox
