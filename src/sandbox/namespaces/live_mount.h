// Mounts a path that the user grants, or a private file, while the jail runs. The supervisor does
// it in a short-lived child process. The mount is trusted, but the command may have changed the
// folders around its target.
#pragma once

#include "plan/launch_spec.h"

namespace jail::sandbox {

/// Descriptors that the Jail owns.
struct MountHandles {
  int user_namespace;
  int mount_namespace;
  int root;
  int staging_dir;
};

/// Adds a bind mount to a running jail. Landlock lets the command use it only beneath a folder that
/// had a rule from the start. The host's paths `hidden` are masked before the command can reach
/// them.
void add_live_mount(const plan::Mount& mount, const sys::Strings& hidden, host::Ids ids,
                    const MountHandles& jail);

/// Mounts the host's file or symlink `source` over the one at `path` in the jail.
void mount_live_file(const std::string& source, const std::string& path, const MountHandles& jail);
void unmount_live_file(const std::string& path, const MountHandles& jail);

/// Mounts the jail's file `source` over its file `target`. False if the target has been
/// removed. A command may be about to read the target, so this takes a fraction of a fork's time.
bool bind_in_jail(int source, int target, bool is_writable, const MountHandles& jail);

}  // namespace jail::sandbox
