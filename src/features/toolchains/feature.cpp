#include "features/toolchains/feature.h"

#include "features/toolchains/devices.h"
#include "features/toolchains/downloads.h"
#include "features/toolchains/finder.h"
#include "features/toolchains/global_tools.h"
#include "features/toolchains/registries.h"
#include "features/toolchains/settings.h"
#include "plan/plan.h"

namespace jail::toolchains {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  add_devices(plan.settings<Toolchains>().devices, out);
  find_toolchains(plan, out);
  follow_registries(plan, out);
  allow_downloads(plan, out);
  return out;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .contribute = contribute,
    .complete = place_global_tools,
};

}  // namespace jail::toolchains
