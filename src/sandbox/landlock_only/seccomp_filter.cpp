// The seccomp filter that `--isolation landlock` adds to the usual one; rules.h declares it. Init
// installs it, and it then judges the untrusted system calls of every process in the jail.
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <bit>

#include "sandbox/landlock_only/rules.h"
#include "sandbox/seccomp.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox {
namespace {

constexpr uint32_t kNotifySupervisor = SECCOMP_RET_USER_NOTIF;
constexpr uint32_t kFakeSuccess = SECCOMP_RET_ERRNO;  // Succeeds, and does nothing.
constexpr uint32_t fail(int error) { return SECCOMP_RET_ERRNO | error; }

/// A test that the `mask` bits of a system call's argument equal `value`. It reads the lower 32
/// bits, or with `upper` the upper 32.
struct When {
  uint32_t argument;
  uint32_t value;
  uint32_t mask = ~0U;
  bool upper = false;
};
When with_bits(uint32_t argument, uint32_t bits) { return {argument, bits, bits}; }

/// Builds a filter in which the first matching rule decides, which libseccomp cannot express. It
/// need not check the architecture: the command's usual filter refuses calls of any other ABI, and
/// the strictest result wins.
class Rules {
 public:
  void add(const std::string& call, uint32_t action, std::initializer_list<When> tests = {}) {
    static_assert(std::endian::native == std::endian::little);
    const int number = policy::syscall_number(call).value_or(-1);
    if (number < 0) return;
    size_t left = 3 * tests.size() + 1;
    const auto unless = [&](uint32_t value) {
      code_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<uint8_t>(left), value});
    };
    load(offsetof(seccomp_data, nr));
    unless(number);
    for (const When& test : tests) {
      left -= 3;
      load(offsetof(seccomp_data, args) + 8 * test.argument + (test.upper ? 4 : 0));
      code_.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, test.mask});
      unless(test.value);
    }
    code_.push_back({BPF_RET | BPF_K, 0, 0, action});
  }

  Filter finish() {
    code_.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
    return std::move(code_);
  }

 private:
  void load(size_t offset) {
    code_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<uint32_t>(offset)});
  }

  Filter code_;
};

void add_network(Rules& rules) {
  rules.add("socket", SECCOMP_RET_ALLOW, {{0, AF_NETLINK}, {2, NETLINK_ROUTE}});
  for (const char* call : {"socket", "connect", "bind", "listen"})
    rules.add(call, kNotifySupervisor);
  // A datagram socket can send to any address, even if socketpair(2) made it.
  for (const uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET})
    rules.add("socketpair", SECCOMP_RET_ALLOW, {{0, AF_UNIX}, {1, type, 0xf}});
  rules.add("socketpair", fail(EACCES));
  // TCP Fast Open connects without connect(2), and IP source routing sends packets by way of other
  // addresses.
  rules.add("sendto", fail(EOPNOTSUPP), {with_bits(3, MSG_FASTOPEN)});
  rules.add("sendmsg", fail(EOPNOTSUPP), {with_bits(2, MSG_FASTOPEN)});
  rules.add("sendmmsg", fail(EOPNOTSUPP), {with_bits(3, MSG_FASTOPEN)});
  rules.add("setsockopt", fail(EOPNOTSUPP), {{1, IPPROTO_TCP}, {2, TCP_FASTOPEN_CONNECT}});
  rules.add("setsockopt", fail(EPERM), {{1, IPPROTO_IP}, {2, IP_OPTIONS}});
  for (const uint32_t option : {IPV6_RTHDR, IPV6_2292PKTOPTIONS})
    rules.add("setsockopt", fail(EPERM), {{1, IPPROTO_IPV6}, {2, option}});
  // With SO_REUSEPORT the command could take a share of the connections to another server of the
  // same user.
  rules.add("setsockopt", kFakeSuccess, {{1, SOL_SOCKET}, {2, SO_REUSEPORT}});
  rules.add("io_uring_setup", fail(EPERM));
  // Once the supervisor has died, a seccomp listener that the command installed could let every
  // call through.
  rules.add("seccomp", fail(EBUSY),
            {{0, SECCOMP_SET_MODE_FILTER}, with_bits(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)});
  // The command must stay dumpable, so that the supervisor can read the address passed to
  // connect(2).
  rules.add("prctl", kFakeSuccess, {{0, PR_SET_DUMPABLE}, {1, 0}});
}

void add_processes(Rules& rules, const plan::LaunchSpec& spec, int abi) {
  for (const auto& call : sys::split("shmget shmat shmctl semget semop semtimedop semctl msgget "
                                     "msgsnd msgrcv msgctl mq_open mq_unlink",
                                     ' ')) {
    if (!sys::contains(spec.calls_asked_for, call)) rules.add(call, fail(EPERM));
  }
  // Allow prlimit only on the caller itself, or to read: a CPU time limit would kill another
  // process.
  rules.add("prlimit64", SECCOMP_RET_ALLOW, {{0, 0}});
  rules.add("prlimit64", SECCOMP_RET_ALLOW, {{2, 0}, {2, 0, ~0U, true}});
  rules.add("prlimit64", fail(EPERM));
  if (abi < kAbiScopesSignals) rules.add("kill", fail(EPERM), {{0, ~0U}});
}

void add_files(Rules& rules, int abi) {
  // The supervisor opens PTY slaves, since a Landlock rule for /dev/pts would expose the user's
  // other terminals too.
  rules.add("ioctl", kNotifySupervisor, {{1, TIOCGPTPEER}});
  // Landlock does not cover chmod, and the command must not make one of the user's programs setuid.
  for (const auto& [call, mode] :
       {std::pair("chmod", 1U), {"fchmod", 1U}, {"fchmodat", 2U}, {"fchmodat2", 2U}})
    rules.add(call, fail(EPERM), {with_bits(mode, S_ISUID)});
  if (abi >= kAbiGuardsIoctl) return;

  // Access mode 3 (O_ACCMODE) needs no Landlock right, yet gives a descriptor that works for ioctl.
  for (const auto& [call, flags] : {std::pair("open", 1U), {"openat", 2U}}) {
    rules.add(call, fail(EACCES), {with_bits(flags, O_ACCMODE)});
    if (abi < kAbiGuardsTruncate)
      rules.add(call, fail(EACCES), {{flags, O_RDONLY | O_TRUNC, O_ACCMODE | O_TRUNC}});
  }
  rules.add("openat2", fail(ENOSYS));  // A filter cannot read its flags.
  if (abi < kAbiGuardsTruncate) rules.add("truncate", fail(EACCES));
}

}  // namespace

sys::Fd install_landlock_only_filter(const plan::LaunchSpec& spec) {
  const int abi = landlock_abi();
  Rules rules;
  add_network(rules);
  add_processes(rules, spec, abi);
  add_files(rules, abi);
  for (const auto& call : spec.notified_calls) rules.add(call, kNotifySupervisor);
  sys::Fd listener = listen_with(rules.finish());
  if (listener) return listener;
  const int error = errno;
  throw sys::Error("--isolation landlock needs a seccomp listener, and cannot have one: " +
                       sys::describe_errno(error),
                   {}, error);
}

}  // namespace jail::sandbox
