#include "sandbox/proxy_confinement.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>
#include <initializer_list>
#include <memory>

#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sys/error.h"

namespace jail::sandbox {
namespace {

/// Only a process with CAP_SETPCAP can empty its bounding set. For any other, no_new_privs is what
/// keeps that set from mattering.
void drop_proxy_capabilities() {
  const std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> held(::cap_get_proc(),
                                                                           ::cap_free);
  cap_flag_value_t may_drop_all = CAP_CLEAR;
  sys::check(::cap_get_flag(held.get(), CAP_SETPCAP, CAP_PERMITTED, &may_drop_all),
             "read capabilities");
  if (may_drop_all == CAP_SET) return drop_privileges();
  ::cap_clear(held.get());
  sys::check(::cap_set_proc(held.get()), "drop capabilities");
  forbid_new_privileges();
}

class ProxyFilter {
 public:
  ProxyFilter() {
    if (!filter_) throw sys::Error("cannot make the proxy's seccomp filter");
  }

  /// A rule that cannot be added leaves its call fatal, which is safe. Some calls exist only on
  /// some architectures.
  void add(uint32_t action, int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    ::seccomp_rule_add_array(filter_.get(), action, call, static_cast<unsigned>(conditions.size()),
                             conditions.begin());
  }

  void load() {
    errno = -::seccomp_load(filter_.get());
    if (errno != 0) sys::throw_errno("load the proxy's seccomp filter");
  }

 private:
  std::unique_ptr<void, void (*)(void*)> filter_{::seccomp_init(SCMP_ACT_KILL_PROCESS),
                                                 ::seccomp_release};
};

scmp_arg_cmp argument_is(unsigned index, scmp_datum_t value) {
  return {index, SCMP_CMP_EQ, value, 0};
}
scmp_arg_cmp argument_lacks(unsigned index, scmp_datum_t bits) {
  return {index, SCMP_CMP_MASKED_EQ, bits, 0};
}

void load_proxy_filter() {
  constexpr uint32_t kAllow = SCMP_ACT_ALLOW;
  ProxyFilter filter;
  // Moving bytes. Without sendmsg, the proxy cannot pass a descriptor to the supervisor or the
  // jail.
  for (const int call : {SCMP_SYS(accept4), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(read),
                         SCMP_SYS(write), SCMP_SYS(pread64), SCMP_SYS(lseek), SCMP_SYS(pipe2),
                         SCMP_SYS(splice), SCMP_SYS(shutdown), SCMP_SYS(close)}) {
    filter.add(kAllow, call);
  }
  // With MSG_FASTOPEN, sendto would connect a TCP socket that has been reset to any address.
  filter.add(kAllow, SCMP_SYS(sendto), {argument_lacks(3, MSG_FASTOPEN)});
  filter.add(kAllow, SCMP_SYS(setsockopt), {argument_is(1, SOL_SOCKET), argument_is(2, SO_LINGER)});
  filter.add(kAllow, SCMP_SYS(ioctl), {argument_is(1, FIONBIO)});
  filter.add(kAllow, SCMP_SYS(fcntl), {argument_is(1, F_SETPIPE_SZ)});
  filter.add(kAllow, SCMP_SYS(fcntl), {argument_is(1, F_GET_SEALS)});

  // The event loop, and the clock.
  for (const int call : {SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait),
                         SCMP_SYS(timerfd_settime), SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday),
                         SCMP_SYS(time), SCMP_SYS(restart_syscall)}) {
    filter.add(kAllow, call);
  }

  // Memory, none of it executable, and what libc and OpenSSL ask about their own process.
  for (const int call :
       {SCMP_SYS(brk), SCMP_SYS(mremap), SCMP_SYS(munmap), SCMP_SYS(madvise), SCMP_SYS(futex),
        SCMP_SYS(getrandom), SCMP_SYS(getpid), SCMP_SYS(sysinfo), SCMP_SYS(exit_group)}) {
    filter.add(kAllow, call);
  }
  filter.add(kAllow, SCMP_SYS(mmap), {argument_lacks(2, PROT_EXEC)});
  filter.add(kAllow, SCMP_SYS(mprotect), {argument_lacks(2, PROT_EXEC)});
  filter.add(kAllow, SCMP_SYS(prlimit64), {argument_is(0, 0), argument_is(2, 0)});

  // libc and OpenSSL look for optional files, such as /etc/localtime, and do without them.
  for (const int call :
       {SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(stat), SCMP_SYS(newfstatat), SCMP_SYS(statx)}) {
    filter.add(SCMP_ACT_ERRNO(EACCES), call);
  }
  filter.load();
}

}  // namespace

void confine_proxy() {
  ::prctl(PR_SET_NAME, "jail-proxy");
  drop_proxy_capabilities();
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the proxy's memory");
  // If the supervisor has died already, the proxy finds its channel closed.
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the proxy to the supervisor");
  // A second layer behind the seccomp filter, if the kernel has Landlock: a ruleset that allows
  // nothing.
  if (landlock_abi() > 0) Landlock(/*closes_tcp=*/true).enforce();
  load_proxy_filter();
}

}  // namespace jail::sandbox
