#include "features/secret_files/feature.h"

#include <algorithm>
#include <set>

#include "features/secret_files/live.h"
#include "features/secret_files/live_folders.h"
#include "features/secret_files/mask_settings.h"
#include "features/secret_files/masked_copy.h"
#include "features/secret_files/other_names.h"
#include "features/secret_files/search.h"
#include "features/secret_files/search_report.h"
#include "features/secret_files/search_tracked.h"
#include "features/secret_files/settings.h"
#include "plan/run_state.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::secret_files {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (plan.request.bare) return out;
  out.hidden_files = (out.findings.edit<Secrets>() = Secrets(plan)).hidden();
  return out;
}

plan::Additions complete(const plan::Plan& plan) {
  plan::Additions out = add_masked_copies(plan);
  if (plan.backend->can().mounts) out.hidden = other_names_of_hidden(plan);
  return out;
}

/// Leases git's index in each searched folder that is writable, except in those that `leased` has.
IndexLease lease_indexes(const plan::PartialPlan& plan, const Secrets& secrets,
                         const std::vector<Root>& leased = {}) {
  const auto is_wanted = [&](const Root* root) {
    const Root* earlier = root_around(leased, root->path);
    return root->is_writable && (earlier == nullptr || !earlier->is_writable);
  };
  sys::Strings roots;
  for (const Root& root : secrets.roots()) {
    if (is_wanted(&root)) roots.push_back(root.path);
  }
  sys::Strings work_trees = secrets.work_trees();
  std::erase_if(work_trees,
                [&](auto& path) { return !is_wanted(root_around(secrets.roots(), path)); });
  return {plan.user, roots, work_trees};
}

plan::Contribution contribute_to_grant(const plan::PartialPlan& plan) {
  plan::Contribution out = contribute(plan);
  const sys::Strings earlier = policy::without_origins(plan.total.hidden_files);
  const std::set<std::string> hidden(earlier.begin(), earlier.end());
  std::erase_if(out.hidden_files, [&](const auto& file) { return hidden.contains(file.value); });
  // This lease is never finished, so it lasts until a later run that can write there has ended.
  lease_indexes(plan, out.findings.get<Secrets>(), plan.found<Secrets>().roots());
  return out;
}

/// On an agent's first run in the project, asks whether it may read the secret files there. Prints
/// how many stay hidden.
void decide(const plan::PartialPlan& plan, Secrets& secrets) {
  secrets.remember(plan.user);
  if (!plan.backend->can().mounts || plan.is_quiet()) return;
  if (sys::Strings names = secrets.undecided(); !names.empty() && terminal::can_ask()) {
    for (auto& name : names) name = name_for_user(plan, name);
    const auto answer = terminal::ask(sys::format(
        "{} may hold secrets. Let {} read {} in this project?", terminal::abridged_list(names),
        plan.policy.agent, names.size() == 1 ? "it" : "them"));
    if (answer) secrets.decide(plan.user, *answer);
  }
  announce_hidden(plan, secrets);
}

class SecretsQuestion : public plan::RunState {
 public:
  int64_t searched_at() const { return searched_at_; }
  /// True if the user has had the time to save a file since, as while jail asks a question.
  bool is_stale() const {
    constexpr int64_t kHalfSecond = 500'000'000;
    return file_time_now() - found_at_ > kHalfSecond;
  }

 private:
  void confirm(const plan::PartialPlan& plan, plan::Contribution& own) override {
    Secrets& secrets = own.findings.edit<Secrets>();
    found_at_ = file_time_now();
    decide(plan, secrets);
    own.hidden_files = secrets.hidden();
    lease_.emplace(lease_indexes(plan, secrets));
  }

  void finish(supervisor::Outcome& /*outcome*/) override { lease_->finish(); }

  std::optional<IndexLease> lease_;
  int64_t searched_at_ = file_time_now();
  int64_t found_at_ = searched_at_;
};

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  if (plan.request.bare) return nullptr;
  make_search_store(plan.user);
  return std::make_unique<SecretsQuestion>();
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  const auto* state = context.find<SecretsQuestion>();
  return state != nullptr ? follow_run(context, state->searched_at(), state->is_stale()) : nullptr;
}

}  // namespace

const Feature kFeature{
    .keys = keys_with_masks,
    .options = mask_options,
    .open = open,
    .contribute = contribute,
    .complete = complete,
    .explain = explain_findings,
    .contribute_to_grant = contribute_to_grant,
    .start = start,
};

}  // namespace jail::secret_files
