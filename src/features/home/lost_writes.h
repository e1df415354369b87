// Reports the files that the command made beside the project, where the project's parent is in the
// private home or the jail's /tmp. They are not on the host, where the user would look for them. It
// runs in the supervisor, and the command has chosen the names that it lists.
#pragma once

#include <string>

#include "supervisor/run_context.h"
#include "sys/fd.h"

namespace jail::home {

/// Lists the project's parent before and after the run, and prints the new names.
class LostWrites : public supervisor::RunningFeature {
 public:
  /// `parent` is the folder LaunchSpec::private_parent, opened in the jail, or empty.
  LostWrites(const supervisor::RunContext& context, sys::Fd parent);

  void finish(supervisor::Outcome& outcome) override;

 private:
  sys::Strings list() const;

  const supervisor::RunContext& context_;
  const plan::Plan& plan_;
  sys::Fd parent_;
  sys::Strings before_;
};

}  // namespace jail::home
