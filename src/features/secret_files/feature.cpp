#include "features/secret_files/feature.h"

#include "features/secret_files/search.h"
#include "features/secret_files/settings.h"
#include "plan/run_state.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::secret_files {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (!plan.project || plan.request.bare) return out;
  out.hidden_files = (out.findings.edit<Secrets>() = Secrets(plan)).hidden();
  return out;
}

/// On an agent's first run in the project, asks whether it may read the secret files. Otherwise
/// prints which are hidden.
void decide(const plan::PartialPlan& plan, Secrets& secrets) {
  secrets.remember(plan.user);
  if (secrets.hidden().empty() || !plan.backend->can().mounts || plan.is_quiet()) return;
  sys::Strings names;
  std::string options;
  for (const auto& secret : secrets.hidden()) {
    names.push_back(sys::relative_to(secret.value, plan.paths.project()));
    if (names.size() <= terminal::kMaxNamed)
      options += " --unhide " + sys::shell_quote(policy::literal_pattern(names.back()));
  }
  if (secrets.is_undecided() && terminal::can_ask()) {
    const auto answer = terminal::ask(sys::format(
        "{} may hold secrets. Let {} read {} in this project?", terminal::abridged_list(names),
        plan.policy.agent, names.size() == 1 ? "it" : "them"));
    if (answer) return secrets.decide(plan.user, *answer);
  }
  terminal::print_notice(terminal::Tone::notice,
                         "hidden from the command: " + terminal::abridged_list(names),
                         {sys::format("to show: jail{} …", options)});
}

class SecretsQuestion : public plan::RunState {
  void confirm(const plan::PartialPlan& plan, plan::Contribution& own) override {
    Secrets& secrets = own.findings.edit<Secrets>();
    decide(plan, secrets);
    own.hidden_files = secrets.hidden();
  }
};

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  return plan.project && !plan.request.bare ? std::make_unique<SecretsQuestion>() : nullptr;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .open = open,
    .contribute = contribute,
};

}  // namespace jail::secret_files
