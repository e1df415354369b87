#include "plan/plan.h"

#include "feature_table.h"
#include "plan/implied.h"
#include "plan/probe_host.h"
#include "plan/read_policy.h"
#include "plan/run_state.h"
#include "policy/org/ceiling.h"
#include "sys/append.h"
#include "sys/hash.h"

namespace jail::plan {
namespace {

void add_late(Plan& plan, Additions additions) {
  std::erase_if(plan.total.files, [&](const auto& file) {
    return sys::contains(additions.withdrawn, file.value.path);
  });
  Contribution contribution;
  contribution.argv = std::move(additions.argv);
  contribution.files = std::move(additions.files);
  contribution.default_variables = std::move(additions.default_variables);
  contribution.notified_calls = std::move(additions.notified_calls);
  contribution.env.set = std::move(additions.variables);
  contribution.withheld_variables = std::move(additions.withheld_variables);
  contribution.secrets = std::move(additions.secrets);
  contribution.set_up = std::move(additions.set_up);
  contribution.findings = std::move(additions.findings);
  add_within_ceiling(plan, std::move(contribution));

  Facts& facts = plan.facts;
  std::erase_if(facts.grants, [&](const host::Grant& grant) {
    return sys::contains(additions.withdrawn, grant.target());
  });
  sys::append(facts.grants, additions.grants);
  for (auto& [path, copy] : additions.masked) facts.masked[path] = std::move(copy);
  sys::append(facts.hidden, additions.hidden);
  sys::append(facts.read_only, additions.read_only);
  sys::append(facts.layers, additions.layers);
  if (!additions.home_store.empty()) facts.home_store = std::move(additions.home_store);
}

PartialPlan merge_profiles(host::User user, Request request, std::optional<host::Project> project) {
  policy::Policy policy = read_policy(request, user, project);
  const Backend& backend = backend_for(policy.isolation.value);
  backend.check(policy);
  host::HostPaths paths(user, project, {});
  paths.distrust(request.writable_by_session);
  PartialPlan plan{.user = std::move(user),
                   .request = std::move(request),
                   .project = std::move(project),
                   .policy = std::move(policy),
                   .backend = &backend,
                   .session = sys::random_hex(6),
                   .paths = std::move(paths)};
  Contribution first{plan.policy.rules, plan.request.argv};
  const sys::Strings args = policy::without_origins(plan.policy.args);
  first.argv.insert(first.argv.begin() + 1, args.begin(), args.end());
  add_within_ceiling(plan, std::move(first));
  return plan;
}

}  // namespace

void add_within_ceiling(PartialPlan& plan, Contribution contribution) {
  plan.total.add(std::move(contribution));
  if (plan.policy.ceiling) plan.policy.ceiling->enforce(plan.total, plan.dropped);
  plan.paths.follow(plan.total);
}

PartialPlan begin_plan(Request request) {
  host::User user = host::User::current();
  if (request.argv.empty()) {
    const std::string shell = sys::value_of(user.environment, "SHELL");
    request.argv = {shell.empty() ? user.account.shell : shell};
  }
  auto project = host::find_project(user, request.project, request.directory);
  PartialPlan plan = merge_profiles(std::move(user), std::move(request), std::move(project));
  for (const Feature* feature : features()) {
    if (feature->imply == nullptr) continue;
    Implied implied = feature->imply(plan);
    if (implied.profiles.empty() && implied.variables.empty()) continue;
    for (auto& [name, value] : implied.variables) plan.user.environment[name] = std::move(value);
    // The user's own profiles come later, so that they win.
    Request wider = plan.request;
    wider.profiles.insert(wider.profiles.begin(), implied.profiles.begin(), implied.profiles.end());
    plan = merge_profiles(plan.user, std::move(wider), plan.project);
  }
  for (const Feature* feature : features()) {
    if (feature->narrow != nullptr) feature->narrow(plan);
  }
  return plan;
}

std::shared_ptr<const Plan> make_plan(PartialPlan partial, const RunStates& states,
                                      Contribution extra) {
  // The ceiling is applied after each feature, so that no later one prepares for a network host
  // that the ceiling drops.
  for (size_t row = 0; row < features().size(); ++row) {
    if (features()[row]->contribute == nullptr) continue;
    Contribution contribution = features()[row]->contribute(partial);
    if (states[row]) states[row]->confirm(partial, contribution);
    add_within_ceiling(partial, std::move(contribution));
  }
  add_within_ceiling(partial, std::move(extra));

  const auto plan = std::make_shared<Plan>(Plan{std::move(partial)});
  plan->hide = {plan->total.filesystem, plan->paths};
  plan->facts = probe_host(*plan);
  for (size_t row = 0; row < features().size(); ++row) {
    if (states[row]) add_late(*plan, states[row]->prepare(plan));
    if (features()[row]->complete != nullptr) add_late(*plan, features()[row]->complete(*plan));
  }
  plan->spec = make_spec(*plan);
  return plan;
}

std::shared_ptr<const Plan> make_plan(PartialPlan partial) {
  return make_plan(std::move(partial), RunStates(features().size()), {});
}

}  // namespace jail::plan
