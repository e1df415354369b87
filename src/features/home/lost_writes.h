#pragma once

#include <string>

#include "supervisor/run_context.h"
#include "sys/fd.h"

namespace jail::home {

/// Notices what the command makes beside the project, where the project's parent is the private
/// home or /tmp. The user would look for such work in vain.
class LostWrites : public supervisor::RunningFeature {
 public:
  /// `parent` is LaunchSpec::private_parent as the command sees it, or empty.
  LostWrites(const plan::Plan& plan, sys::Fd parent);

  void finish(supervisor::Outcome& outcome) override;

 private:
  sys::Strings list() const;

  const plan::Plan& plan_;
  sys::Fd parent_;
  sys::Strings before_;
};

}  // namespace jail::home
