// Finds the host's paths that have to be hidden from the command. It runs in the process that makes
// the plan. The patterns come from the policy, but the folders that are searched are untrusted: an
// earlier command may have written them.
#pragma once

#include <vector>

#include "host/host_paths.h"
#include "policy/pattern.h"

namespace jail::host {

/// The patterns of filesystem.hide and filesystem.unhide, anchored to this host's folders.
class HideRules {
 public:
  HideRules() = default;
  HideRules(const policy::Filesystem& rules, const HostPaths& paths);

  /// The rule that hides the host's `path`, or null.
  const policy::Origin* reason(const std::string& path, bool is_directory) const;
  /// True if filesystem.unhide matches `path` or a folder above it.
  bool is_lifted(const std::string& path, bool is_directory) const;

  /// Every path to hide in the folders `visible`. A folder that cannot be searched is hidden whole.
  policy::List<sys::Resolved> search(const sys::Strings& visible) const;

 private:
  void add(const sys::Resolved& path, const policy::Origin& origin,
           policy::List<sys::Resolved>& found) const;

  std::string project_;
  policy::Patterns hide_;
  policy::Patterns unhide_;
};

/// The paths beneath `folder` that not every user can read. If root runs jail, the command would
/// own them, and could read them without any capability.
std::vector<sys::Resolved> private_to_root(const std::string& folder);

/// The pathname sockets that the host's processes have bound.
std::vector<sys::Resolved> host_sockets();

}  // namespace jail::host
