// Mask mounts, which hide a path, make it read-only or replace its content. Init mounts them as it
// builds the root, and the supervisor mounts them again if they are lost. The list is trusted; the
// files beneath the masks may be the command's.
#pragma once

#include <mutex>

#include "plan/launch_spec.h"
#include "sandbox/namespaces/live_mount.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// Creates an unreadable file and an unreadable folder to use as masks, in the staging directory,
/// which the command cannot see.
void make_empty_masks(int staging_dir);
sys::Fd empty_mask(int staging_dir, bool directory);

/// Creates the file that this mask will show, in the staging directory.
void prepare_mask(const plan::Mount& mount, int staging_dir);
/// Mounts the mask over its target beneath `root`, if the target exists.
void mount_mask(const plan::Mount& mount, int root, int staging_dir);

/// The masks of a running jail. When a process outside renames another file over a masked one, as
/// editors and git do, the kernel detaches the mount in the jail.
class MaskMounts {
 public:
  MaskMounts(const plan::LaunchSpec& spec, MountHandles handles) : spec_(spec), handles_(handles) {}

  /// The folders that hold masked files, as paths in the jail.
  sys::Strings folders() const;
  /// Mounts again each mask that the kernel has detached. Throws if it cannot.
  void renew(std::mutex& mutex) const;
  /// See Jail::add_mask().
  bool add(int target, int shown, bool is_writable) const;

 private:
  const plan::LaunchSpec& spec_;
  MountHandles handles_;
};

}  // namespace jail::sandbox
