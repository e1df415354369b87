#include "features/live_forks/feature.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "features/approvals/operations/grants.h"
#include "features/credentials/key_ring.h"
#include "features/limits/limit_method.h"
#include "policy/amounts.h"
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

/// What saving takes counts against the session's limit, and at that limit the whole run ends.
void require_spare_memory(const supervisor::RunContext& context, uint64_t copies) {
  const auto& limits = context.plan.found<limits::Limits>();
  if (limits.memory.value == 0) return;
  const uint64_t used = context.jail.usage({}).members().at(0).private_bytes;
  // runsc compresses on every CPU, and was seen to take 70M on two.
  uint64_t needed = used + ((96 + uint64_t{8} * std::thread::hardware_concurrency()) << 20);
  // A cgroup is charged for each checkpoint too.
  if (limits::memory_method(limits) == limits::LimitMethod::cgroup) needed += copies * used;
  if (needed <= limits.memory.value) return;
  throw sys::Error(sys::format("copying its processes may take {}M, and its memory limit is {}",
                               (needed >> 20) + 1, policy::show_size(limits.memory.value)),
                   "start the session with a higher limit, or fork without --live");
}

/// The forks and snapshots that are being made. The session stays paused until the last is done.
struct Holds : supervisor::RunningFeature {
  uint64_t count = 0;
  uint64_t live_forks = 0;  ///< Those of them that copy the processes too.
  bool was_paused = false;  ///< By the user, before the first of them.
};

void require_copyable(const supervisor::RunContext& context, uint64_t more_copies) {
  if (!context.plan.backend->can().checkpoints) {
    throw sys::Error(
        sys::format("--isolation {} cannot copy running processes", context.plan.backend->name()),
        "start the session with --isolation gvisor, or fork without --live");
  }
  require_copyable_files(context.plan);
  const uint64_t copies = context.find<Holds>()->live_forks + more_copies;
  require_spare_memory(context, std::max<uint64_t>(copies, 1));
}

sys::Task<> pause_until_closed(supervisor::Call& call) {
  co_await call.session.set_paused(true);
  call.answered_later = true;
  co_await call.socket.write(supervisor::answer_line(call.id.value_or(nullptr), call.result));
  for (bool is_open = true; is_open; call.socket.input().clear())
    is_open = co_await call.socket.fill();
}

/// The supervisor ends the pause, so that a caller who is killed does not leave it behind.
sys::Task<> keep_hold(supervisor::Call& call, uint64_t live_forks) {
  using State = supervisor::Session::State;
  Holds& holds = *call.session.context.find<Holds>();
  if (holds.count++ == 0) holds.was_paused = call.session.state() == State::paused;
  holds.live_forks += live_forks;
  std::exception_ptr failure;
  try {
    co_await pause_until_closed(call);
  } catch (const sys::Error&) {
    failure = std::current_exception();
  }
  holds.live_forks -= live_forks;
  const bool resumes =
      --holds.count == 0 && !holds.was_paused && call.session.state() == State::paused;
  if (resumes) co_await call.session.set_paused(false);
  if (failure) std::rethrow_exception(failure);
}

void hold(supervisor::Call& call) {
  if (call.session.context.find<Holds>() == nullptr)
    throw sys::Error("the session is still starting", "try again");
  const bool is_live = !call.flag("files_only");
  if (is_live) require_copyable(call.session.context, 1);
  call.rest.emplace(keep_hold(call, is_live ? 1 : 0));
}

/// The entries that a list has gained since the session started, each as `show` writes it.
template <class T, class Show>
void add_granted(const policy::List<T>& first, const policy::List<T>& now, Show show,
                 sys::Strings& granted) {
  sys::Strings known;
  for (const auto& entry : first) known.push_back(show(entry.value));
  for (const auto& entry : now) {
    if (!sys::contains(known, show(entry.value))) granted.push_back(show(entry.value));
  }
}

sys::Task<> save(supervisor::Call& call) {
  const supervisor::RunContext& context = call.session.context;
  call.descriptor = co_await context.jail.checkpoint(context.loop);
  const auto* broker = context.find<credentials::RunningCredentials>();
  call.result["terms"] = context.jail.checkpoint_terms();
  call.result["authority"] = broker != nullptr ? broker->authority() : "";
  const policy::Rules& first = context.plan.total;
  const policy::Rules& now = context.current_plan->total;
  sys::Strings hosts;
  sys::Strings paths;
  add_granted(
      first.network.allow, now.network.allow, [](const auto& it) { return it.str(); }, hosts);
  add_granted(
      first.network.host_ports, now.network.host_ports,
      [](uint16_t port) { return "localhost:" + std::to_string(port); }, hosts);
  add_granted(first.filesystem.read, now.filesystem.read, std::identity(), paths);
  call.result["hosts"] = hosts;
  call.result["read"] = paths;
}

void checkpoint(supervisor::Call& call) {
  require_copyable(call.session.context, 0);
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
    hosts_ = saved.at("hosts").get<sys::Strings>();
    paths_ = saved.at("read").get<sys::Strings>();
  }

  /// The processes may be in the middle of using what was granted to the original.
  void repeat_grants(const supervisor::RunContext& context) const {
    for (const auto& hosts : hosts_) approvals::grant_hosts(context, hosts, "allow");
    for (const auto& path : paths_) approvals::grant_path(context, path, false);
  }

 private:
  sys::Strings hosts_;
  sys::Strings paths_;
};

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  return plan.request.live_source.empty() ? nullptr : std::make_unique<Resuming>();
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (const auto& saved = context.plan.found<sandbox::Checkpoint>(); saved.image) {
    if (saved.terms != context.jail.checkpoint_terms()) {
      throw sys::Error(
          "the granted paths, system calls or limits have changed since that session started",
          "fork without --live");
    }
    // The jail has a descriptor of its own, and frees the memory once it has restored them.
    std::const_pointer_cast<sys::Fd>(saved.image)->reset();
    context.find<Resuming>()->repeat_grants(context);
  }
  return std::make_unique<Holds>();
}

std::span<const supervisor::Method> methods() {
  static constexpr supervisor::Method kTable[] = {{"hold", "files_only", hold},
                                                  {"checkpoint", "", checkpoint}};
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
