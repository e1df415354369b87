#include "features/home/feature.h"

#include "features/home/lost_writes.h"
#include "features/home/seed.h"
#include "features/home/seed_sources.h"
#include "features/home/settings.h"
#include "host/document_cache.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::home {
namespace {

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  const plan::Plan& plan = context.plan;
  const std::string& store = plan.facts.home_store;
  const sys::Fd stamps = store.empty() ? sys::Fd() : sys::open_directory(sys::parent_of(store));
  seed_home(plan.total.home, plan, context.home, stamps.get());
  host::forget_shared_documents();
  return std::make_unique<LostWrites>(context, context.jail.take(sandbox::Handle::private_parent));
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .complete = read_seeds,
    .start = start,
};

}  // namespace jail::home
