#include "support/container.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <algorithm>

#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/seccomp_rules.h"

namespace jail::test {

void enter_container() {
  const std::vector<int> kept = {CAP_CHOWN,   CAP_DAC_OVERRIDE, CAP_FOWNER,           CAP_FSETID,
                                 CAP_KILL,    CAP_SETGID,       CAP_SETUID,           CAP_SETPCAP,
                                 CAP_NET_RAW, CAP_SYS_CHROOT,   CAP_NET_BIND_SERVICE, CAP_MKNOD,
                                 CAP_SETFCAP, CAP_AUDIT_WRITE};
  for (int capability = 0; running_as_root() && ::prctl(PR_CAPBSET_READ, capability) >= 0;
       ++capability) {
    if (std::ranges::count(kept, capability) == 0)
      sys::check(::prctl(PR_CAPBSET_DROP, capability), "drop a capability");
  }

  scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
  for (const auto& call :
       sys::split("unshare setns mount umount2 pivot_root fsopen fsmount fsconfig fspick open_tree "
                  "move_mount mount_setattr sethostname pidfd_getfd kcmp process_vm_readv "
                  "process_vm_writev process_madvise io_uring_setup bpf keyctl add_key "
                  "perf_event_open userfaultfd fanotify_init open_by_handle_at",
                  ' ')) {
    ::seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), ::seccomp_syscall_resolve_name(call.c_str()),
                       0);
  }
  ::seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
  for (const uint64_t flag : {CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC,
                              CLONE_NEWUTS, CLONE_NEWCGROUP}) {
    const scmp_arg_cmp has_flag{0, SCMP_CMP_MASKED_EQ, flag, flag};
    ::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, &has_flag);
  }
  sys::check(::seccomp_load(filter), "load the test's filter");
  ::seccomp_release(filter);
}

void hold_the_listener() {
  sandbox::forbid_new_privileges();
  sandbox::SeccompRules rules;
  rules.add("acct", SECCOMP_RET_USER_NOTIF);
  sys::check(::fcntl(sandbox::listen_with(rules.finish()).release(), F_SETFD, 0),
             "keep a listener");
}

Command contained(Command command) {
  command.before = enter_container;
  return command;
}

Command landlocked(const Scene& scene, const Strings& arguments) {
  return contained(scene.jailed(Strings{"--isolation", "landlock"} + arguments));
}

Result landlocked_sh(const Scene& scene, const std::string& script, const Strings& options) {
  return run(landlocked(scene, options + Strings{"sh", "-c", script}));
}

void cap_landlock_abi(Scene& scene, int abi) {
  scene.env["LD_PRELOAD"] = kShim;
  scene.env["SHIM_LANDLOCK_ABI"] = std::to_string(abi);
}

std::vector<int> landlock_abis() {
  const int newest = sandbox::landlock_abi();
  std::vector<int> abis = {2, 3, 4, 5, 6, 9};
  std::erase_if(abis, [&](int abi) { return abi >= newest; });
  abis.push_back(newest);
  return abis;
}

}  // namespace jail::test
