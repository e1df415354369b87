// The kernel's descriptor-based mount calls: fsopen, open_tree, mount_setattr and move_mount. They
// take descriptors, so a command cannot redirect a mount by swapping a path after it was checked.
// They run in the processes that build or change a jail's mount namespace, chiefly init.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "sys/fd.h"

namespace jail::sys {

/// Flags that restrict a mount. They are only ever added, since those that a mount inherited from
/// outside a user namespace cannot be cleared.
constexpr uint64_t kReadOnly = 0x1;
constexpr uint64_t kNoSetuid = 0x2;
constexpr uint64_t kNoDevices = 0x4;
constexpr uint64_t kNoExec = 0x8;

/// An option with an empty value is a flag.
using MountOptions = std::initializer_list<std::pair<const char*, std::string>>;

/// A new filesystem, not yet attached.
Fd new_filesystem(const char* type, MountOptions options, uint64_t flags);
/// A copy of the mounts at and beneath `source`, not yet attached, with `flags` added to each.
Fd clone_tree(int source, uint64_t flags, std::string_view name);
/// Adds `flags` to `mount` alone, and not to the mounts beneath it.
void restrict_mount(int mount, uint64_t flags, std::string_view name);
/// The same for those beneath it too.
void restrict_tree(int mount, uint64_t flags, std::string_view name);
/// Clears kReadOnly from `mount` alone.
void make_writable(int mount, std::string_view name);
/// Gives the mounts at and beneath `mount` shared propagation.
void share_tree(int mount);
void attach(int mount, int target, std::string_view name);
bool is_mount_root(int file);

}  // namespace jail::sys
