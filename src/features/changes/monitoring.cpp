#include "features/changes/monitoring.h"

#include "features/audit/settings.h"
#include "features/changes/settings.h"
#include "sandbox/checks.h"

namespace jail::changes {

bool is_monitored(const plan::PartialPlan& plan) {
  return !plan.request.bare && why_unmonitored(plan).empty();
}

std::string why_unmonitored(const plan::PartialPlan& plan) {
  const auto& [wanted, origin] = plan.settings<Monitor>().wanted;
  if (!plan.backend->can().mounts) {
    // Without a listener, this back end refuses to start by itself.
    if (!wanted) plan.backend->refuse(origin, "run without the write monitor", "remove that line");
    return "";
  }
  if (plan.backend->can().own_kernel) {
    if (wanted && !origin.source.empty())
      plan.backend->refuse(origin, "run the write monitor", "remove that line");
    return "the write monitor cannot see into a second kernel";
  }
  if (!wanted) return "filesystem.monitor = false";
  if (origin.source.empty() && !plan.settings<audit::Audit>().programs.value)
    return "audit.programs = false";
  return sandbox::can_have_listener() ? "" : "another program holds the only seccomp listener";
}

bool leaves_listener_free(const plan::PartialPlan& plan) {
  return !is_monitored(plan) && !plan.settings<audit::Audit>().programs.value;
}

}  // namespace jail::changes
