// What all of a user's layers share: skeletons and unpacked archives. The supervisor makes them,
// from a system that is trusted.
//
// overlayfs cannot copy up a folder whose owner is not mapped in its user namespace, so nothing
// could be created in the host's folders. A *skeleton* is a lower layer of the user's own that
// repeats each of those folders, empty.
#pragma once

#include <functional>

#include "features/system_layer/layout.h"

namespace jail::system_layer {

/// A folder in the shared folder, which is not removed while `lease` is open.
struct Leased {
  std::string path;
  sys::Fd lease;
};

/// Both make the folder if it is missing, and call `on_slow` first if that takes long.
Leased lease_skeleton(const host::User& user, const Layout& layout, const Part& part,
                      const std::function<void()>& on_slow);
Leased lease_unpacked(const plan::PartialPlan& plan, const Layout& layout,
                      const std::function<void()>& on_slow);

/// Makes in `to` each folder beneath `top` that a package of the system has.
void repeat_packaged_folders(const Layout& layout, const std::string& top, int to);

}  // namespace jail::system_layer
