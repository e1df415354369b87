#include "sandbox/namespaces/live_mount.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "sandbox/checks.h"
#include "sys/files.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::sandbox {

void add_live_mount(const plan::Mount& mount, host::Ids ids, int user_namespace,
                    int mount_namespace) {
  // This needs a child process: init has dropped its capabilities, and setns(2) into a user
  // namespace requires a process with one thread.
  const Check result = try_in_child("", [&] {
    sys::check(::setns(user_namespace, CLONE_NEWUSER), "join the jail");
    // open_tree(2) can clone a mount only in a mount namespace that this user namespace owns.
    sys::check(::unshare(CLONE_NEWNS), "copy the host's mounts");
    sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
    const sys::Fd tree = sys::clone_tree(
        sys::open_at(AT_FDCWD, mount.source, O_PATH).get(),
        sys::kNoSetuid | sys::kNoDevices | (mount.writable ? 0 : sys::kReadOnly), mount.source);

    sys::check(::setns(mount_namespace, CLONE_NEWNS), "join the jail");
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
    return "";
  });
  if (!result.ok) throw sys::Error(result.detail);
}

}  // namespace jail::sandbox
