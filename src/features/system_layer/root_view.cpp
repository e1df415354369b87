#include "features/system_layer/root_view.h"

#include <grp.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "features/system_layer/copy_up.h"
#include "features/system_layer/generations.h"
#include "features/system_layer/user_namespace.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/seccomp_rules.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

std::string unified_cgroup(const std::string& process) {
  for (const auto& line : sys::split(sys::read_file(process + "/cgroup").value_or(""), '\n')) {
    if (line.starts_with("0::")) return line.substr(3);
  }
  return {};
}

void take_limits_of(pid_t init) {
  const std::string cgroup = unified_cgroup(sys::format("/proc/{}", init));
  if (cgroup != unified_cgroup("/proc/self"))
    sys::write_file("/sys/fs/cgroup" + cgroup + "/cgroup.procs", "0");
  for (const auto resource : {RLIMIT_NPROC, RLIMIT_NOFILE}) {
    rlimit limit{};
    sys::check(::prlimit(init, resource, nullptr, &limit), "read the jail's limits");
    sys::check(::setrlimit(resource, &limit), "take the jail's limits");
  }
  cpu_set_t cpus;
  sys::check(::sched_getaffinity(init, sizeof cpus, &cpus), "list the CPUs");
  sys::check(::sched_setaffinity(0, sizeof cpus, &cpus), "limit the CPUs");
}

/// Empty if a rename has put something else at its path.
sys::Fd open_writable(const WritableMount& mount) {
  sys::Fd folder = sys::try_open(AT_FDCWD, mount.path, O_PATH | O_DIRECTORY);
  if (!folder) return {};
  const struct stat info = sys::stat_of(folder.get());
  return info.st_dev == mount.device && info.st_ino == mount.inode ? std::move(folder) : sys::Fd();
}

/// The command keeps jail's own account files. Root has others, to which packages can add users.
void mount_accounts() {
  for (const std::string name : kAccountFiles) {
    const sys::Fd own = sys::try_open(AT_FDCWD, sys::join_path(kRootFolder, name), O_PATH);
    const sys::Fd target = sys::try_open(AT_FDCWD, "/etc/" + name, O_PATH | O_NOFOLLOW);
    if (own && target && S_ISREG(sys::stat_of(own.get()).st_mode))
      sys::attach(sys::clone_tree(own.get(), 0, name).get(), target.get(), "/etc/" + name);
  }
}

}  // namespace

bool is_pipe_or_pty(int fd) {
  struct statfs filesystem {};
  if (::fstatfs(fd, &filesystem) != 0) return false;
  return filesystem.f_type == PIPEFS_MAGIC ||
         (filesystem.f_type == DEVPTS_SUPER_MAGIC && S_ISCHR(sys::stat_of(fd).st_mode));
}

void enter_root_view(const RootOrder& order) {
  take_limits_of(order.init);
  const sys::Fd self = sys::open_directory(sys::format("/proc/{}", ::getpid()));
  if (::geteuid() == 0) ::setgroups(0, nullptr);  // As init does.
  sys::check(::setns(order.user_namespace.get(), CLONE_NEWUSER), "join the jail");
  sys::check(::setns(order.net_namespace.get(), CLONE_NEWNET), "join the jail");
  sys::check(::setns(order.pid_namespace.get(), CLONE_NEWPID), "join the jail");
  sys::check(::setns(order.mount_namespace.get(), CLONE_NEWNS), "join the jail");
  sys::check(::unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP),
             "make root's namespaces");
  sys::check(::sethostname(order.hostname.data(), order.hostname.size()), "set the host name");
  // A mask that the supervisor mounts later arrives here too, and nothing goes the other way.
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "copy the jail's mounts");
  sys::restrict_tree(sys::open_directory("/").get(), sys::kReadOnly, "the jail");
  for (const WritableMount& mount : order.writable) {
    if (const sys::Fd folder = open_writable(mount)) sys::make_writable(folder.get(), mount.path);
  }
  mount_accounts();
  // The mount namespace belongs to the user namespace above this one, so root cannot change it.
  become_root_of_new_namespace(self.get());
}

void confine_root(const RootOrder& order) {
  using Use = sandbox::Landlock::Use;
  sandbox::Landlock landlock;
  landlock.allow(sys::open_directory("/").get(), Use::read);
  landlock.allow(sys::open_directory("/dev").get(), Use::device);
  for (const WritableMount& mount : order.writable) {
    if (const sys::Fd folder = open_writable(mount)) landlock.allow(folder.get(), Use::write);
  }
  sandbox::drop_privileges();
  landlock.enforce();
}

sys::Fd filter_root(const RootOrder& order) {
  constexpr uint32_t kSocketType = 0xf;
  sandbox::SeccompRules rules;
  // There is one uid, so every file is root's already.
  for (const char* call : {"chown", "fchown", "lchown", "fchownat"})
    rules.add(call, sandbox::fail_with(0));
  // Over a Unix socket the command could pass a descriptor of the project, on its writable mount.
  // A connected pair reaches nobody else, unless it is for datagrams.
  rules.add("socket", sandbox::fail_with(EACCES), {{0, AF_UNIX}});
  for (const uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET})
    rules.add("socketpair", SECCOMP_RET_ALLOW, {{1, type, kSocketType}});
  rules.add("socketpair", sandbox::fail_with(EACCES));
  sandbox::install_filter(rules.finish());
  sys::Fd listener = sandbox::listen_with(copy_up_filter());

  policy::Syscalls adjustments;
  for (const auto& call : order.denied_calls) adjustments.deny.push_back({call});
  if (adjustments.deny.empty()) sandbox::install_filter(sandbox::default_filter());
  if (!adjustments.deny.empty())
    sandbox::install_filter(sandbox::compile_filter(policy::syscall_rules(adjustments)));
  return listener;
}

}  // namespace jail::system_layer
