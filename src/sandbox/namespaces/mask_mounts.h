#pragma once

#include <vector>

#include "plan/launch_spec.h"
#include "sandbox/jail.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// Makes the two unreadable stand-ins, in a folder that the command never sees into.
void make_empty_masks(int staging_dir);
sys::Fd empty_mask(int staging_dir, bool directory);

/// Makes what the cover will show.
void prepare_mask(const plan::Mount& mount, int staging_dir);
/// Mounts it over its target beneath `root`, if there is one.
void mount_mask(const plan::Mount& mount, int root, int staging_dir);

/// The covers of a running jail. When the host renames another file over a covered one, as editors
/// and git do, the kernel drops the mount inside.
class MaskMounts {
 public:
  /// Descriptors that the Jail owns.
  struct Handles {
    int user_namespace;
    int mount_namespace;
    int root;
    int staging_dir;
  };
  MaskMounts(const plan::LaunchSpec& spec, Handles handles) : spec_(spec), handles_(handles) {}

  /// The folders that hold covered files, as paths inside.
  sys::Strings folders() const;
  /// Covers again whatever has lost its cover. Throws if it cannot.
  LostMasks renew() const;

 private:
  const plan::LaunchSpec& spec_;
  Handles handles_;
};

}  // namespace jail::sandbox
