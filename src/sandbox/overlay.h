// overlayfs, as a draft uses it. A layer is a folder that holds `files` (upperdir) and `work`
// (workdir). Init mounts the overlay. The supervisor tests for support, and prepares renames for
// the command, whose paths are not trusted.
#pragma once

#include <string>

#include "plan/launch_spec.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// Returns a detached mount.
sys::Fd new_overlay(const std::string& lower, const std::string& layer, uint64_t flags);

/// Whether an overlay can be mounted on `lower`. It tries that in the empty folder `scratch`, which
/// the caller has to remove.
bool can_overlay(const std::string& lower, const std::string& scratch);

/// overlayfs refuses to rename a folder that exists in the lower layer. This recreates the folder
/// `path`, beneath the jail's `root`, in the upper layer, after which it can be renamed. It does
/// nothing to a folder that is in no draft or that contains a mount.
void make_renamable(const plan::LaunchSpec& spec, int root, const std::string& path);

}  // namespace jail::sandbox
