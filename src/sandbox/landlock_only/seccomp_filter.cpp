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

#include "sandbox/init.h"
#include "sandbox/landlock_only/rules.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox {
namespace {

constexpr uint32_t kNotifySupervisor = SECCOMP_RET_USER_NOTIF;
constexpr uint32_t kFakeSuccess = SECCOMP_RET_ERRNO;  // Succeeds, and does nothing.

void add_network(SeccompRules& rules) {
  rules.add("socket", SECCOMP_RET_ALLOW, {{0, AF_NETLINK}, {2, NETLINK_ROUTE}});
  for (const char* call : {"socket", "connect", "bind", "listen"})
    rules.add(call, kNotifySupervisor);
  // A datagram socket can send to any address, even if socketpair(2) made it.
  for (const uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET})
    rules.add("socketpair", SECCOMP_RET_ALLOW, {{0, AF_UNIX}, {1, type, 0xf}});
  rules.add("socketpair", fail_with(EACCES));
  // TCP Fast Open connects without connect(2), and IP source routing sends packets by way of other
  // addresses.
  rules.add("sendto", fail_with(EOPNOTSUPP), {with_bits(3, MSG_FASTOPEN)});
  rules.add("sendmsg", fail_with(EOPNOTSUPP), {with_bits(2, MSG_FASTOPEN)});
  rules.add("sendmmsg", fail_with(EOPNOTSUPP), {with_bits(3, MSG_FASTOPEN)});
  rules.add("setsockopt", fail_with(EOPNOTSUPP), {{1, IPPROTO_TCP}, {2, TCP_FASTOPEN_CONNECT}});
  rules.add("setsockopt", fail_with(EPERM), {{1, IPPROTO_IP}, {2, IP_OPTIONS}});
  for (const uint32_t option : {IPV6_RTHDR, IPV6_2292PKTOPTIONS})
    rules.add("setsockopt", fail_with(EPERM), {{1, IPPROTO_IPV6}, {2, option}});
  // With SO_REUSEPORT the command could take a share of the connections to another server of the
  // same user.
  rules.add("setsockopt", kFakeSuccess, {{1, SOL_SOCKET}, {2, SO_REUSEPORT}});
  rules.add("io_uring_setup", fail_with(EPERM));
  // Once the supervisor has died, a seccomp listener that the command installed could let every
  // call through.
  rules.add("seccomp", fail_with(EBUSY),
            {{0, SECCOMP_SET_MODE_FILTER}, with_bits(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)});
  // The command must stay dumpable, so that the supervisor can read the address passed to
  // connect(2).
  rules.add("prctl", kFakeSuccess, {{0, PR_SET_DUMPABLE}, {1, 0}});
}

void add_processes(SeccompRules& rules, const plan::LaunchSpec& spec, int abi) {
  for (const auto& call : sys::split("shmget shmat shmctl semget semop semtimedop semctl msgget "
                                     "msgsnd msgrcv msgctl mq_open mq_unlink",
                                     ' ')) {
    if (!sys::contains(spec.calls_asked_for, call)) rules.add(call, fail_with(EPERM));
  }
  // Allow prlimit only on the caller itself, or to read: a CPU time limit would kill another
  // process.
  rules.add("prlimit64", SECCOMP_RET_ALLOW, {{0, 0}});
  rules.add("prlimit64", SECCOMP_RET_ALLOW, {{2, 0}, {2, 0, ~0U, true}});
  rules.add("prlimit64", fail_with(EPERM));
  if (abi < kAbiScopesSignals) rules.add("kill", fail_with(EPERM), {{0, ~0U}});
}

void add_files(SeccompRules& rules, const plan::LaunchSpec& spec, int abi) {
  // The supervisor opens PTY slaves, since a Landlock rule for /dev/pts would expose the user's
  // other terminals too.
  rules.add("ioctl", kNotifySupervisor, {{1, TIOCGPTPEER}});
  // Landlock does not cover chmod. In a jail without a write monitor, which runs git for jail
  // itself, no program of the user's may become setuid either.
  for (const auto& [call, mode] :
       {std::pair("chmod", 1U), {"fchmod", 1U}, {"fchmodat", 2U}, {"fchmodat2", 2U}})
    rules.add(call, fail_with(EPERM), {with_bits(mode, S_ISUID)});
  if (abi >= kAbiGuardsIoctl) return;

  // Access mode 3 (O_ACCMODE) needs no Landlock right, yet gives a descriptor that works for ioctl.
  for (const auto& [call, flags] : {std::pair("open", 1U), {"openat", 2U}}) {
    rules.add(call, fail_with(EACCES), {with_bits(flags, O_ACCMODE)});
    if (abi < kAbiGuardsTruncate)
      rules.add(call, fail_with(EACCES), {{flags, O_RDONLY | O_TRUNC, O_ACCMODE | O_TRUNC}});
  }
  rules.add("openat2", fail_with(ENOSYS));  // A filter cannot read its flags.
  // The write monitor truncates through a descriptor, which Landlock checks when it is opened.
  if (abi < kAbiGuardsTruncate && !spec.monitors_writes) rules.add("truncate", fail_with(EACCES));
}

}  // namespace

sys::Fd install_landlock_only_filter(const plan::LaunchSpec& spec) {
  const int abi = landlock_abi();
  SeccompRules rules;
  add_network(rules);
  add_processes(rules, spec, abi);
  add_files(rules, spec, abi);
  add_notified_calls(spec, /*binds=*/false, rules);
  sys::Fd listener = listen_with(rules.finish());
  if (listener) return listener;
  const int error = errno;
  throw sys::Error("--isolation landlock needs a seccomp listener, and cannot have one: " +
                       sys::describe_errno(error),
                   {}, error);
}

}  // namespace jail::sandbox
