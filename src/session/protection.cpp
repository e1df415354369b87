#include "session/protection.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <future>
#include <utility>

#include "sandbox/covers.h"
#include "session/held.h"
#include "sys/folder_watch.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::session {
namespace {

void decide_secrets(Setup& setup) {
  workspace::Secrets& secrets = setup.secrets;
  secrets.remember(setup.user);
  if (secrets.hidden().empty() || setup.policy.is_landlock() ||
      setup.request.verbosity == Verbosity::quiet)
    return;
  sys::Strings names;
  std::string options;
  for (const auto& secret : secrets.hidden()) {
    names.push_back(sys::relative_to(secret.value, setup.places.project()));
    if (names.size() <= kMostNamed)
      options += " --unhide " + sys::shell_quote(policy::literal_pattern(names.back()));
  }
  if (secrets.is_undecided() && terminal::can_ask()) {
    const auto answer = terminal::ask(
        sys::format("{} may hold secrets. Let {} read {} in this project?", name_some(names),
                    setup.policy.agent, names.size() == 1 ? "it" : "them"));
    if (answer) return secrets.decide(setup.user, *answer);
  }
  terminal::say(terminal::Tone::notice, "hidden from the command: " + name_some(names),
                {sys::format("to show: jail{} …", options)});
}

}  // namespace

class Protection::Watcher : public Part {
 public:
  Watcher(Protection& owner, const Stage& stage)
      : owner_(owner),
        covers_(stage.setup.plan, {stage.jail.take(sandbox::Handle::user_namespace),
                                   stage.jail.take(sandbox::Handle::mount_namespace),
                                   stage.jail.take(sandbox::Handle::root),
                                   stage.jail.take(sandbox::Handle::backstage)}),
        has_covers_(!stage.setup.plan.is_landlock()),
        cover_folders_(has_covers_ ? covers_.folders() : sys::Strings()),
        guard_folders_(owner.guard_ ? owner.guard_->watched_folders() : sys::Strings()),
        watch_(stage.loop, [this] { check(); }) {
    if (owner.drafting_) renames_ = Drafting::start(stage, covers_.root());
    // The user often edits a file while the job is suspended.
    stage.job.before_resume([this] { check(); });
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
  sandbox::Covers covers_;
  bool has_covers_;
  sys::Strings cover_folders_;
  sys::Strings guard_folders_;
  sys::FolderWatch watch_;
  std::unique_ptr<Part> renames_;
};

Protection::Protection(Setup& setup) : setup_(setup) {
  if (setup.project && !setup.request.bare) {
    for (const auto& earlier : workspace::guard::recover(setup.user, setup.places.project())) {
      report_settlement(setup.user, setup.places.project(), earlier,
                        {.after_crash = true, .may_ask = true});
    }
    recover_records(setup.user, *setup.project);
    decide_secrets(setup);
  }
  setup.gather_facts();
  if (!setup.project || setup.request.bare) return;

  if (setup.policy.filesystem.project.value == policy::ProjectMode::draft) {
    drafting_.emplace(setup);
  } else if (workspace::guard::is_needed(setup.policy, setup.facts)) {
    if (UndoPoint::is_wanted(setup)) undo_point_.emplace(setup);
    guard_.emplace(setup.user, *setup.project, setup.policy, setup.facts);
  }
}

/// Runs that fail are settled too, or the project would stay open until the next one.
Protection::~Protection() {
  Outcome unused{.status = W_EXITCODE(0, SIGKILL)};
  try {
    finish(unused);
  } catch (const std::exception& error) {
    terminal::say(error);
  }
}

std::unique_ptr<Part> Protection::start(const Stage& stage) {
  return std::make_unique<Watcher>(*this, stage);
}

void Protection::finish(Outcome& outcome) {
  const auto policy = guard_ ? std::launch::async | std::launch::deferred : std::launch::deferred;
  const auto unmounted = std::async(policy, [this] { mounts_ = {}; });
  settle_guard(outcome);
  unmounted.wait();
  if (undo_point_) undo_point_->finish(outcome);
  if (drafting_) drafting_->finish(outcome);
  undo_point_.reset();
  drafting_.reset();
}

void Protection::settle_guard(Outcome& outcome) try {
  if (!guard_) return;
  auto guard = std::exchange(guard_, std::nullopt);
  // Once a file has been missing, the command may have made the one that is there now.
  std::erase_if(renewed_, [&](const std::string& path) { return went_missing_.contains(path); });
  const auto settlement = guard->finish(renewed_);
  const bool attended = !WIFSIGNALED(outcome.status) || outcome.from_keyboard;
  outcome.held_paths = report_settlement(
      setup_.user, setup_.places.project(), settlement,
      {.may_ask = attended, .quiet = setup_.request.verbosity == Verbosity::quiet});
} catch (const std::exception& error) {
  terminal::say(terminal::Tone::error,
                sys::format("guarded paths were not checked: {}", error.what()),
                {"before you use git or an editor here, run: jail changes"});
}

}  // namespace jail::session
