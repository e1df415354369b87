#include "features/remote/feature.h"

#include "features/remote/settings.h"
#include "features/remote/transport.h"
#include "plan/run_state.h"

namespace jail::remote {
namespace {

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  if (plan.settings<RemoteSettings>().on.value.empty()) return nullptr;
  throw sys::Error("this build cannot run on another machine");
}

}  // namespace

const Feature kFeature{.keys = keys, .options = options, .open = open};

}  // namespace jail::remote
