#pragma once

#include <vector>

#include "host/host_paths.h"
#include "policy/pattern.h"

namespace jail::host {

/// filesystem.hide and filesystem.unhide, tied to this host's folders.
class HideRules {
 public:
  HideRules() = default;
  HideRules(const policy::Filesystem& rules, const HostPaths& paths);

  /// The rule that hides the host's `path`, or null.
  const policy::Origin* reason(const std::string& path, bool is_directory) const;
  /// True if an unhide covers `path`.
  bool is_lifted(const std::string& path, bool is_directory) const;

  /// Every path to hide in the folders `visible`.
  policy::List<sys::Resolved> search(const sys::Strings& visible) const;

 private:
  void search(const policy::Sourced<policy::PathPattern>& rule, const std::string& folder,
              policy::List<sys::Resolved>& found) const;
  void add(const sys::Resolved& path, const policy::Origin& origin,
           policy::List<sys::Resolved>& found) const;

  std::string project_;
  policy::Patterns hide_;
  policy::Patterns unhide_;
};

/// What only root can read beneath `folder`. A command that root starts owns these files.
std::vector<sys::Resolved> private_to_root(const std::string& folder);

/// The pathname sockets that the host's processes have bound.
std::vector<sys::Resolved> host_sockets();

}  // namespace jail::host
