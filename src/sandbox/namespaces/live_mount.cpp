#include "sandbox/namespaces/live_mount.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>

#include "sandbox/checks.h"
#include "sandbox/namespaces/mask_mounts.h"
#include "sys/files.h"
#include "sys/mounts.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::sandbox {

namespace {

/// This needs a child process: init has dropped its capabilities, and setns(2) into a user
/// namespace requires a process with one thread.
void in_user_namespace(const MountHandles& jail, const std::function<void()>& work) {
  const Check result = try_in_child("", [&] {
    sys::check(::setns(jail.user_namespace, CLONE_NEWUSER), "join the jail");
    work();
    return "";
  });
  if (!result.ok) throw sys::Error(result.detail, {}, result.error);
}

/// open_tree(2) can clone a mount only in a mount namespace that this user namespace owns.
void copy_host_mounts() {
  sys::check(::unshare(CLONE_NEWNS), "copy the host's mounts");
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
}

/// Masks `paths` in the copy of the host's mounts. A mask can be cloned only in the jail's.
void hide_in_copy(const sys::Strings& paths, const MountHandles& jail) {
  const sys::Fd copy = sys::own(::open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC), "mount a mask");
  for (const auto& path : paths) {
    const sys::Fd target = sys::open_at(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
    sys::check(::setns(jail.mount_namespace, CLONE_NEWNS), "join the jail");
    const sys::Fd mask = empty_mask(jail.staging_dir, S_ISDIR(sys::stat_of(target.get()).st_mode));
    sys::check(::setns(copy.get(), CLONE_NEWNS), "mask", path);
    sys::attach(mask.get(), target.get(), path);
  }
}

/// Clones `source` from the copy of the host's mounts, and then moves this process into the jail's
/// mount namespace.
sys::Fd clone_for_jail(const std::string& source, int open_flags, uint64_t flags,
                       const MountHandles& jail) {
  sys::Fd tree = sys::clone_tree(sys::open_at(AT_FDCWD, source, open_flags).get(),
                                 sys::kNoSetuid | sys::kNoDevices | flags, source);
  sys::check(::setns(jail.mount_namespace, CLONE_NEWNS), "join the jail");
  return tree;
}

struct BindJob {
  int source;
  int target;
  bool is_writable;
  MountHandles jail;
  int tree = -1;
  int error = ECHILD;
};

/// Runs in a child that shares the memory and the descriptors of the thread which waits for it, so
/// it makes nothing but system calls.
__attribute__((no_sanitize("address", "thread"))) int run_bind_job(void* argument) {
  constexpr unsigned kClone = 1;             // OPEN_TREE_CLONE
  constexpr unsigned kByDescriptors = 0x44;  // MOVE_MOUNT_F_EMPTY_PATH, MOVE_MOUNT_T_EMPTY_PATH
  BindJob& job = *static_cast<BindJob*>(argument);
  // A struct mount_attr: the flags to set, and those to clear.
  const std::array<uint64_t, 4> attributes = {job.is_writable ? 0 : sys::kReadOnly,
                                              job.is_writable ? sys::kReadOnly : 0};
  if (::syscall(SYS_setns, job.jail.user_namespace, CLONE_NEWUSER) == 0 &&
      ::syscall(SYS_setns, job.jail.mount_namespace, CLONE_NEWNS) == 0) {
    job.tree = static_cast<int>(
        ::syscall(SYS_open_tree, job.source, "", kClone | O_CLOEXEC | AT_EMPTY_PATH));
  }
  const bool is_done = job.tree >= 0 &&
                       ::syscall(SYS_mount_setattr, job.tree, "", AT_EMPTY_PATH, &attributes,
                                 sizeof attributes) == 0 &&
                       ::syscall(SYS_move_mount, job.tree, "", job.target, "", kByDescriptors) == 0;
  job.error = is_done ? 0 : errno;
  return 0;
}

}  // namespace

bool bind_in_jail(int source, int target, bool is_writable, const MountHandles& jail) {
  BindJob job{source, target, is_writable, jail};
  std::vector<char> stack(size_t{16} * 1024);
  const pid_t child = sys::check(::clone(run_bind_job, stack.data() + stack.size(),
                                         CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &job),
                                 "mount a mask");
  sys::wait_for(child);
  const sys::Fd tree(job.tree);
  errno = job.error;
  if (job.error != 0 && job.error != ENOENT) sys::throw_errno("mount a mask");
  return job.error == 0;
}

void mount_live_file(const std::string& source, const std::string& path, const MountHandles& jail) {
  in_user_namespace(jail, [&] {
    copy_host_mounts();
    const sys::Fd file = clone_for_jail(source, O_PATH | O_NOFOLLOW, 0, jail);
    sys::attach(file.get(), sys::open_at(AT_FDCWD, path, O_PATH | O_NOFOLLOW).get(), path);
  });
}

void unmount_live_file(const std::string& path, const MountHandles& jail) {
  in_user_namespace(jail, [&] {
    sys::check(::setns(jail.mount_namespace, CLONE_NEWNS), "join the jail");
    sys::check(::fchdir(sys::open_directory(sys::parent_of(path)).get()), "unmount", path);
    sys::check(::umount2(sys::name_of(path).c_str(), MNT_DETACH | UMOUNT_NOFOLLOW), "unmount",
               path);
  });
}

void add_live_mount(const plan::Mount& mount, const sys::Strings& hidden, host::Ids ids,
                    const MountHandles& jail) {
  in_user_namespace(jail, [&] {
    copy_host_mounts();
    hide_in_copy(hidden, jail);
    const sys::Fd tree =
        clone_for_jail(mount.source, O_PATH, mount.writable ? 0 : sys::kReadOnly, jail);
    sys::check(::setresgid(ids.gid, ids.gid, ids.gid), "set the group id");
    sys::check(::setresuid(ids.uid, ids.uid, ids.uid), "set the user id");
    const sys::Fd root = sys::open_directory("/");
    const std::string path = mount.target.substr(1);
    const bool directory = S_ISDIR(sys::stat_of(tree.get()).st_mode);
    sys::Fd target = sys::make_directories_at(root.get(), directory ? path : sys::parent_of(path));
    if (!directory) {
      ::mknodat(target.get(), sys::name_of(path).c_str(), S_IFREG | 0644, 0);
      target = sys::open_at(target.get(), sys::name_of(path), O_PATH);
    }
    sys::attach(tree.get(), target.get(), mount.target);
    sys::share_tree(tree.get());  // As in Root::finish_system().
  });
}

}  // namespace jail::sandbox
