#pragma once

#include <string>

#include "plan/plan.h"
#include "sys/fd.h"

namespace jail::home {

/// Notices what the command makes beside the project, where the project's parent is the private
/// home or /tmp. The user would look for such work in vain.
class LostWrites {
 public:
  /// `parent` is LaunchSpec::private_parent as the command sees it, or empty.
  LostWrites(const plan::Plan& plan, sys::Fd parent);

  void report() const;

 private:
  sys::Strings list() const;

  const plan::Plan& plan_;
  sys::Fd parent_;
  sys::Strings before_;
};

}  // namespace jail::home
