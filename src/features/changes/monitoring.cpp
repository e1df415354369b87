#include "features/changes/monitoring.h"

namespace jail::changes {

bool is_monitored(const plan::PartialPlan& plan) { return !plan.request.bare; }

}  // namespace jail::changes
