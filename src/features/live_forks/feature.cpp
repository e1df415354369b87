#include "features/live_forks/feature.h"

#include <nlohmann/json.hpp>

#include "features/credentials/key_ring.h"
#include "supervisor/session/call.h"
#include "supervisor/session/client.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::live_forks {
namespace {

/// A fork gets a copy of the project and of the private home, and of nothing else that is written.
void require_copyable_files(const plan::Plan& plan) {
  constexpr const char* kAdvice = "start the session without that, or fork without --live";
  if (plan.policy.ephemeral_home.value)
    throw sys::Error("its home is ephemeral, so a copy would lack those files", kAdvice);
  if (plan.policy.project_mode.value == policy::ProjectMode::read)
    throw sys::Error("its project is read-only, and a fork's is a draft", kAdvice);
  for (const auto& [path, origin] : plan.total.filesystem.write) {
    const sys::Resolved place = plan.paths.resolve(path);
    if (!place.exists() || sys::is_within(place.real, plan.paths.project())) continue;
    throw sys::Error(
        sys::format("it can write {}, which a copy would lack ({})", path, origin.str()), kAdvice);
  }
}

sys::Task<> save(supervisor::Call& call) {
  const supervisor::RunContext& context = call.session.context;
  call.descriptor = co_await context.jail.checkpoint(context.loop);
  const auto* broker = context.find<credentials::RunningCredentials>();
  call.result["terms"] = context.jail.checkpoint_terms();
  call.result["authority"] = broker != nullptr ? broker->authority() : "";
}

void checkpoint(supervisor::Call& call) {
  const plan::Plan& plan = call.session.context.plan;
  if (!plan.backend->can().checkpoints) {
    throw sys::Error(
        sys::format("--isolation {} cannot copy running processes", plan.backend->name()),
        "start the session with --isolation gvisor, or fork without --live");
  }
  require_copyable_files(plan);
  if (call.flag("dry_run")) return;
  if (call.session.state() != supervisor::Session::State::paused)
    throw sys::Error("the session is not paused", "try again, and do not resume it meanwhile");
  call.rest.emplace(save(call));
}

class Resuming final : public plan::RunState {
 public:
  void confirm(const plan::PartialPlan& plan, plan::Contribution& own) override {
    const supervisor::Registry registry(plan.user);
    supervisor::Client source(registry, registry.find(plan.request.live_source));
    const supervisor::Json saved = source.call("checkpoint", {}, std::nullopt);
    own.findings.edit<sandbox::Checkpoint>() = {std::make_shared<sys::Fd>(source.take_descriptor()),
                                                saved.at("terms"), saved.at("authority")};
  }
};

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  return plan.request.live_source.empty() ? nullptr : std::make_unique<Resuming>();
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  const auto& saved = context.plan.found<sandbox::Checkpoint>();
  if (!saved.image) return nullptr;
  if (saved.terms != context.jail.checkpoint_terms()) {
    throw sys::Error(
        "the granted paths, system calls or limits have changed since that session started",
        "fork without --live");
  }
  // The jail has a descriptor of its own, and frees the memory once it has restored the processes.
  std::const_pointer_cast<sys::Fd>(saved.image)->reset();
  return nullptr;
}

std::span<const supervisor::Method> methods() {
  static constexpr supervisor::Method kTable[] = {{"checkpoint", "dry_run", checkpoint}};
  return kTable;
}

}  // namespace

const Feature kFeature{
    .open = open,
    .contribute = [](const plan::PartialPlan& /*plan*/) { return plan::Contribution(); },
    .start = start,
    .methods = methods,
};

}  // namespace jail::live_forks
