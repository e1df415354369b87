#include "sys/mounts.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace jail::sys {
namespace {

static_assert(kReadOnly == MOUNT_ATTR_RDONLY && kNoSetuid == MOUNT_ATTR_NOSUID &&
              kNoDevices == MOUNT_ATTR_NODEV && kNoExec == MOUNT_ATTR_NOEXEC);

void set_attributes(int mount, unsigned scope, mount_attr attributes, std::string_view name) {
  check(::syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | scope, &attributes,
                  sizeof attributes),
        "restrict the mount of", name);
}

}  // namespace

Fd new_filesystem(const char* type, MountOptions options, uint64_t flags) {
  const Fd context = own(::syscall(SYS_fsopen, type, FSOPEN_CLOEXEC), "mount", type);
  for (const auto& [key, value] : options) {
    check(::syscall(SYS_fsconfig, context.get(),
                    value.empty() ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING, key,
                    value.empty() ? nullptr : value.c_str(), 0),
          "set the mount option", key);
  }
  check(::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "mount",
        type);
  return own(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, flags), "mount", type);
}

Fd clone_tree(int source, uint64_t flags, std::string_view name) {
  Fd tree = own(::syscall(SYS_open_tree, source, "",
                          OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE),
                "mount", name);
  if (flags != 0) set_attributes(tree.get(), AT_RECURSIVE, {.attr_set = flags}, name);
  return tree;
}

void restrict_mount(int mount, uint64_t flags, std::string_view name) {
  set_attributes(mount, 0, {.attr_set = flags}, name);
}

void restrict_tree(int mount, uint64_t flags, std::string_view name) {
  set_attributes(mount, AT_RECURSIVE, {.attr_set = flags}, name);
}

void make_writable(int mount, std::string_view name) {
  set_attributes(mount, 0, {.attr_clr = kReadOnly}, name);
}

void share_tree(int mount) {
  set_attributes(mount, AT_RECURSIVE, {.propagation = MS_SHARED}, "a folder");
}

void attach(int mount, int target, std::string_view name) {
  check(::syscall(SYS_move_mount, mount, "", target, "",
                  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
        "mount", name);
}

bool is_mount_root(int file) {
  struct statx info {};
  return ::statx(file, "", AT_EMPTY_PATH, 0, &info) == 0 &&
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace jail::sys
