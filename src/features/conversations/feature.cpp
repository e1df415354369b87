#include "features/conversations/feature.h"

#include <fcntl.h>

#include <algorithm>

#include "features/conversations/answers.h"
#include "features/conversations/bring_in.h"
#include "features/conversations/reindex.h"
#include "features/conversations/runs.h"
#include "host/walk.h"
#include "supervisor/run_context.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::conversations {
namespace {

bool has_history(const plan::Plan& plan) {
  const auto& settings = plan.settings<Settings>();
  return plan.project && !plan.request.bare && !plan.request.side_jail &&
         !(settings.logs.empty() && settings.memory.empty() && settings.left_out.empty() &&
           settings.answers.empty());
}

Folders folders_of(const plan::Plan& plan) {
  const std::string directory = sys::resolve(plan.facts.directory).real;
  const std::string& project = plan.paths.project();
  return {plan, plan.hide, sys::is_within(directory, project) ? directory : project};
}

int64_t nanoseconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return host::nanoseconds(now);
}

/// The user's own history is safe whatever fails here, so the run goes on.
void or_report(const std::function<void()>& step, sys::Strings& problems) try {
  step();
} catch (const sys::Error& error) {
  problems.emplace_back(error.what());
}

class History : public supervisor::RunningFeature {
 public:
  explicit History(const supervisor::RunContext& context) : context_(context), plan_(context.plan) {
    const Folders folders = folders_of(plan_);
    const auto& settings = plan_.settings<Settings>();
    sys::Strings left_out;
    const auto bring = [&](auto* bring_in, auto&... more) {
      or_report([&] { sys::append(left_out, bring_in(context, folders, more...)); }, left_out);
    };
    if (!settings.memory.empty()) bring(bring_in_memory);
    if (asks_to_resume(plan_)) bring(bring_in_conversations, unindexed_);
    std::erase_if(unindexed_, [](const LogKind* kind) { return kind->reindex.empty(); });
    or_report([&] { restore_answers(plan_, context.home); }, left_out);
    if (!plan_.facts.home_store.empty() && !(settings.logs.empty() && settings.memory.empty()))
      or_report([&] { begin_run(folders.directory()); }, left_out);
    if (left_out.size() > terminal::kMaxNamed) {
      const size_t more = left_out.size() - terminal::kMaxNamed;
      left_out.resize(terminal::kMaxNamed);
      left_out.push_back(sys::format("and {} more", more));
    }
    if (!left_out.empty()) context.print_notice("left out of your history:", left_out);
  }

  void when_ready(const sys::Callback& ready) override {
    if (unindexed_.empty()) return ready();
    indexing_.spawn(reindex(context_, unindexed_, ready));
  }

  void finish(supervisor::Outcome& /*outcome*/) override {
    if (plan_.facts.home_store.empty()) return;
    sys::Strings problems;
    if (const sys::Fd home = sys::try_open(AT_FDCWD, plan_.facts.home_store, O_PATH))
      or_report([&] { forget_removed_answers(plan_, home.get()); }, problems);
    run_.ended = nanoseconds_on(CLOCK_REALTIME);
    if (run_.started != 0) or_report([&] { record_run(plan_, run_); }, problems);
    for (const auto& problem : problems) terminal::print_notice(terminal::Tone::error, problem);
  }

 private:
  void begin_run(const std::string& directory) {
    const std::string state = sys::resolve(plan_.user.state).real;
    run_ = {.session = plan_.session,
            .name = plan_.request.name,
            .agent = plan_.policy.agent,
            .directory = sys::relative_to(directory, plan_.paths.project()),
            .home = sys::relative_to(plan_.facts.home_store, state),
            // Files get their times from this clock.
            .started = nanoseconds_on(CLOCK_REALTIME_COARSE)};
    record_run(plan_, run_);
  }

  const supervisor::RunContext& context_;
  const plan::Plan& plan_;
  AgentRun run_;
  std::vector<const LogKind*> unindexed_;
  sys::TaskGroup indexing_;
};

plan::Additions list_history(const plan::Plan& plan) {
  plan::Additions out;
  if (!has_history(plan)) return out;
  const auto& settings = plan.settings<Settings>();
  const Folders folders = folders_of(plan);
  const bool resumes = asks_to_resume(plan);
  const auto list = [&](const char* kind, const Location& location, const policy::Origin& origin,
                        const char* when) {
    const std::string folder = folders.on_host(location);
    if (!folder.empty() && sys::stat_at(AT_FDCWD, folder))
      out.set_up.push_back({{kind, sys::format("{} ({})", plan.user.show(folder), when)}, origin});
  };
  for (const auto& [location, origin] : settings.memory)
    list("memory", location, origin, "at each start");
  for (const auto& [kind, origin] : settings.logs)
    list("conversations", kind.location, origin, "this project's, to continue or resume");
  for (const auto& [entry, origin] : settings.left_out) {
    if (entry.only_on_resume && !resumes) continue;
    const sys::Resolved file = plan.paths.host_copy(entry.path);
    const auto shows_it = [&](auto& grant) { return sys::is_within(file.real, grant.path.real); };
    if (!file.exists() || std::ranges::any_of(plan.facts.grants, shows_it)) continue;
    out.set_up.push_back(
        {{entry.kind, plan.user.show(file.real), entry.reason, entry.remedy}, origin});
  }
  return out;
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return has_history(context.plan) ? std::make_unique<History>(context) : nullptr;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .complete = list_history,
    .start = start,
};

}  // namespace jail::conversations
