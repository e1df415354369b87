#include "features/changes/protection.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <future>
#include <utility>

#include "features/changes/held.h"
#include "sandbox/namespaces/mask_mounts.h"
#include "sys/folder_watch.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

void decide_secrets(plan::Plan& plan) {
  secret_files::Secrets& secrets = plan.secrets;
  secrets.remember(plan.user);
  if (secrets.hidden().empty() || plan.policy.is_landlock() ||
      plan.request.verbosity == plan::Verbosity::quiet)
    return;
  sys::Strings names;
  std::string options;
  for (const auto& secret : secrets.hidden()) {
    names.push_back(sys::relative_to(secret.value, plan.paths.project()));
    if (names.size() <= kMaxNamed)
      options += " --unhide " + sys::shell_quote(policy::literal_pattern(names.back()));
  }
  if (secrets.is_undecided() && terminal::can_ask()) {
    const auto answer = terminal::ask(
        sys::format("{} may hold secrets. Let {} read {} in this project?", abridged_list(names),
                    plan.policy.agent, names.size() == 1 ? "it" : "them"));
    if (answer) return secrets.decide(plan.user, *answer);
  }
  terminal::print_notice(terminal::Tone::notice, "hidden from the command: " + abridged_list(names),
                         {sys::format("to show: jail{} …", options)});
}

}  // namespace

class Protection::Watcher : public supervisor::RunningFeature {
 public:
  Watcher(Protection& owner, const supervisor::RunContext& context)
      : owner_(owner),
        covers_(context.plan.spec, {context.jail.take(sandbox::Handle::user_namespace),
                                    context.jail.take(sandbox::Handle::mount_namespace),
                                    context.jail.take(sandbox::Handle::root),
                                    context.jail.take(sandbox::Handle::staging_dir)}),
        has_covers_(!context.plan.spec.is_landlock()),
        cover_folders_(has_covers_ ? covers_.folders() : sys::Strings()),
        guard_folders_(owner.guard_ ? owner.guard_->watched_folders() : sys::Strings()),
        watch_(context.loop, [this] { check(); }) {
    if (owner.drafting_) renames_ = Drafting::start(context, covers_.root());
    // The user often edits a file while the job is suspended.
    context.job.before_resume([this] { check(); });
    check();
  }

  ~Watcher() override { owner_.mounts_ = covers_.take_handles(); }

 private:
  void check() try {
    for (const auto& folder : cover_folders_) watch_.add(covers_.root(), folder.substr(1), false);
    for (const auto& folder : guard_folders_) watch_.add(AT_FDCWD, folder, true);
    if (has_covers_) {
      const auto [renewed, missing] = covers_.renew();
      owner_.renewed_.insert(renewed.begin(), renewed.end());
      owner_.went_missing_.insert(missing.begin(), missing.end());
    }
    if (owner_.guard_) owner_.guard_->check();
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format(
        "the command was ended, as the host's files could not be kept safe: {}", error.what()));
  }

  Protection& owner_;
  sandbox::MaskMounts covers_;
  bool has_covers_;
  sys::Strings cover_folders_;
  sys::Strings guard_folders_;
  sys::FolderWatch watch_;
  std::unique_ptr<supervisor::RunningFeature> renames_;
};

Protection::Protection(plan::Plan& plan) : plan_(plan) {
  if (plan.project && !plan.request.bare) {
    for (const auto& earlier : guard::recover(plan.user, plan.paths.project())) {
      report_settlement(plan.user, plan.paths.project(), earlier,
                        {.after_crash = true, .may_ask = true});
    }
    recover_records(plan.user, *plan.project);
    decide_secrets(plan);
  }
  plan.gather_facts();
  if (!plan.project || plan.request.bare) return;

  if (plan.policy.filesystem.project.value == policy::ProjectMode::draft) {
    drafting_.emplace(plan);
  } else if (guard::is_needed(plan.policy, plan.facts)) {
    if (UndoPoint::is_wanted(plan)) undo_point_.emplace(plan);
    guard_.emplace(plan.user, *plan.project, plan.policy, plan.facts);
  }
}

/// Runs that fail are settled too, or the project would stay open until the next one.
Protection::~Protection() {
  supervisor::Outcome unused{.status = W_EXITCODE(0, SIGKILL)};
  try {
    finish(unused);
  } catch (const std::exception& error) {
    terminal::print_notice(error);
  }
}

std::unique_ptr<supervisor::RunningFeature> Protection::start(
    const supervisor::RunContext& context) {
  return std::make_unique<Watcher>(*this, context);
}

void Protection::finish(supervisor::Outcome& outcome) {
  const auto policy = guard_ ? std::launch::async | std::launch::deferred : std::launch::deferred;
  const auto unmounted = std::async(policy, [this] { mounts_ = {}; });
  settle_guard(outcome);
  unmounted.wait();
  if (undo_point_) undo_point_->finish(outcome);
  if (drafting_) drafting_->finish(outcome);
  undo_point_.reset();
  drafting_.reset();
}

void Protection::settle_guard(supervisor::Outcome& outcome) try {
  if (!guard_) return;
  auto guard = std::exchange(guard_, std::nullopt);
  // Once a file has been missing, the command may have made the one that is there now.
  std::erase_if(renewed_, [&](const std::string& path) { return went_missing_.contains(path); });
  const auto settlement = guard->finish(renewed_);
  const bool attended = !WIFSIGNALED(outcome.status) || outcome.from_keyboard;
  outcome.held_paths = report_settlement(
      plan_.user, plan_.paths.project(), settlement,
      {.may_ask = attended, .quiet = plan_.request.verbosity == plan::Verbosity::quiet});
} catch (const std::exception& error) {
  terminal::print_notice(terminal::Tone::error,
                         sys::format("guarded paths were not checked: {}", error.what()),
                         {"before you use git or an editor here, run: jail changes"});
}

}  // namespace jail::changes
