#pragma once

#include <string>

#include "plan/launch_spec.h"
#include "sys/fd.h"

/// The kernel's overlay, as a draft uses it. A layer is a folder that holds `files` and `work`.
namespace jail::sandbox {

/// Not yet attached.
sys::Fd new_overlay(const std::string& lower, const std::string& layer, uint64_t flags);

/// Tries one for real, in the empty folder `scratch`, which it leaves in any state.
bool can_overlay(const std::string& lower, const std::string& scratch);

/// The overlay refuses to rename a folder that the lower layer has. This remakes the folder `path`
/// of the jail `root` in the upper layer, after which it can be renamed. It does nothing to a
/// folder that is in no draft or has a mount in it.
void make_renamable(const plan::LaunchSpec& spec, int root, const std::string& path);

}  // namespace jail::sandbox
