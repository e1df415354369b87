#include "features/changes/protection.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "features/changes/draft/rename_helper.h"
#include "features/changes/guard/recovery.h"
#include "features/changes/held.h"
#include "features/changes/kept_answers.h"
#include "features/changes/monitoring.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/unmonitored.h"
#include "features/secret_files/settings.h"
#include "sandbox/monitor/areas.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

/// Keeps the handler subscribed, and a draft's helper alive, while the jail runs.
struct Protecting : supervisor::RunningFeature {
  sandbox::SeccompListener::Subscription writes;
  std::unique_ptr<supervisor::RunningFeature> drafting;
  sys::Fd answers;
};

}  // namespace

Protection::Protection(const plan::PartialPlan& plan) {
  const host::Project project = plan.project.value_or(host::Project());
  for (const auto& earlier : guard::recover(plan.user, project))
    report_settlement(plan.user, project.root.real, earlier, /*after_crash=*/true);
  recover_records(plan.user, project);
  apply_after_crashes(plan.user, project);
}

/// A failed run is settled too, or its placeholders would stay until the next one.
Protection::~Protection() {
  supervisor::Outcome unused{.status = W_EXITCODE(0, SIGKILL)};
  try {
    finish(unused);
  } catch (const std::exception& error) {
    terminal::print_notice(error);
  }
}

plan::Additions Protection::prepare(const std::shared_ptr<const plan::Plan>& plan) {
  plan_ = plan;
  plan::Additions additions;
  if (plan->project && plan->policy.project_mode.value == policy::ProjectMode::draft)
    drafting_.emplace(*plan, choose_project_draft(*plan), additions);
  if (!is_monitored(*plan)) {
    if (const auto choice = choose_unmonitored_draft(*plan))
      unmonitored_.emplace(*plan, *choice, additions);
    return additions;
  }
  if (const auto choice = drafting_ ? std::nullopt : choose_shared_draft(*plan, additions))
    unmonitored_.emplace(*plan, *choice, additions);
  markers_.emplace(plan->user,
                   policy::without_origins(plan->settings<secret_files::SecretPatterns>().skipped));
  if (UndoPoint::is_wanted(*plan)) undo_point_.emplace(*plan, *markers_);
  make_guard();
  return additions;
}

void Protection::on_launch() {
  if (drafting_) drafting_->on_launch();
  if (unmonitored_) unmonitored_->on_launch();
}

void Protection::make_guard() {
  guard::Mounter mounter;
  if (plan_->backend->can().mounts) {
    mounter = {
        [this](const std::string& source, const std::string& path) {
          context_->jail.mount_file(source, roots_.in_jail(path));
        },
        [this](const std::string& path) { context_->jail.unmount_file(roots_.in_jail(path)); },
        [this](const std::string& source, const std::string& path) {
          const auto own = sys::stat_at(AT_FDCWD, source);
          const auto shown = sys::stat_at(context_->jail.root(), roots_.in_jail(path).substr(1));
          return !own || !shown || (own->st_ino == shown->st_ino && own->st_dev == shown->st_dev);
        }};
  }
  guard_.emplace(*plan_, std::move(mounter), [this](auto& path, bool was_missing, auto& change) {
    undo_point_ ? undo_point_->replace(path, was_missing, change) : change();
  });
}

std::unique_ptr<supervisor::RunningFeature> Protection::start(
    const supervisor::RunContext& context) {
  context_ = &context;
  auto running = std::make_unique<Protecting>();
  running->answers = expect_answers(*plan_, context.jail.root());
  if (drafting_) drafting_->start(context.jail.root());
  if (unmonitored_) unmonitored_->start(context.jail.root());
  if (drafting_ || unmonitored_) running->drafting = draft::help_with_renames(context);
  if (!guard_) require_layers(*plan_);
  if (unmonitored_ && !guard_) announce_unmonitored(*plan_);
  if (!guard_) return running;
  running->writes =
      context.calls.handle_writes(*this, sandbox::monitor::watched_folders(plan_->spec));
  const auto check = [this] {
    follow_renames();
    guard_->check_configs();
    tell_interest();
  };
  context.calls.between_writes(check);
  context.host_watch.subscribe(guard_->config_folders(),
                               [this, check] { context_->calls.between_writes(check); });
  return running;
}

Drafting* Protection::drafting_of(const std::string& path) {
  if (drafting_ && drafting_->holds(path)) return &*drafting_;
  return unmonitored_ && unmonitored_->holds(path) ? &*unmonitored_ : nullptr;
}

void Protection::add_folder(const std::string& path) {
  if (drafting_of(path) != nullptr) return;
  roots_.add(path);
  guard_->add_root(roots_.on_host(path));
  if (undo_point_) undo_point_->add_root(roots_.on_host(path));
}

void Protection::follow_renames() {
  for (const auto& [from, to] : roots_.find_moves()) {
    if (guard_) guard_->move(from, to);
    if (undo_point_) undo_point_->move_root(from, to);
  }
}

void Protection::tell_interest() {
  auto interest = guard_->take_interest();
  if (!interest) return;
  sys::append(interest->names, undo::CacheMarkers::names());
  interest->records = undo_point_ || drafting_;
  context_->calls.set_interest(*interest);
}

Protection::Write Protection::on_host(Write write) const {
  write.path = roots_.on_host(write.path);
  if (write.kind != Write::Kind::symlink) write.source = roots_.on_host(write.source);
  return write;
}

std::string Protection::unrecorded_folder(const std::string& path) {
  return undo_point_ ? roots_.in_jail(undo_point_->unrecorded_folder(path)) : "";
}

/// Gives a file that has names outside the writable folders an inode of its own.
std::optional<Protection::Verdict> Protection::separate(
    const Write& write, const sandbox::monitor::Question& question) {
  using enum Write::Kind;
  const bool changes = write.kind == open || write.kind == truncate || write.kind == chmod;
  if (write.kind != link &&
      !(changes && question.target.has_other_names && !question.target.is_mount))
    return {};
  const std::string path = hard_links_.shared_file(write, roots_);
  if (path.empty()) return {};
  // The caller may have named the file by a descriptor, which a second attempt would not find.
  const bool sets_mode = write.kind == chmod && !question.sets_acl;
  const auto copy = [&] {
    replace_with_copy(path, sets_mode ? std::optional(write.mode) : std::nullopt);
  };
  const bool is_gits = plan_->project && !undo::git_dir_around(path, *plan_->project).empty();
  undo_point_ && !is_gits ? undo_point_->replace(path, false, copy) : copy();
  return Verdict{.action = sets_mode ? Verdict::Action::finish : Verdict::Action::retry};
}

Protection::Verdict Protection::decide(const sandbox::monitor::Question& question) {
  if (Drafting* drafting = drafting_of(question.write.path)) {
    drafting->before_write(question);
    return {};
  }
  follow_renames();
  const Write write = on_host(question.write);
  bool awaits_result = false;
  const std::shared_ptr<void> before_verdict(nullptr, [&](void*) {
    if (!awaits_result) guard_->end_write();
    tell_interest();
  });
  if (auto verdict = question.is_of_interest ? guard_->decide(write, question) : std::nullopt)
    return std::move(*verdict);
  if (question.collides) return {};
  if (auto verdict = separate(write, question)) return std::move(*verdict);
  markers_->before(write);
  const bool touches_file =
      S_ISREG(question.target.mode) || S_ISLNK(question.target.mode) || question.source.mode != 0;
  if (undo_point_ && question.is_of_interest && touches_file) undo_point_->note_unreviewed();
  if (undo_point_) undo_point_->before(write, guard_->shadowed_in_place(write.source));
  Verdict verdict{.wants_result = true, .unrecorded = unrecorded_folder(write.path)};
  awaits_result = true;
  return verdict;
}

std::string Protection::note(const sandbox::monitor::Result& result) {
  if (!result.was_asked) follow_renames();
  if (drafting_of(result.write.path) != nullptr) return "";
  guard_->end_write();
  const Write write = on_host(result.write);
  if (undo_point_) undo_point_->after(write, result.succeeded);
  if (!result.was_asked) return unrecorded_folder(write.path);
  if (result.succeeded) guard_->note(write);
  return "";
}

Protection::Wait Protection::next_wait() {
  Wait wait = undo_point_ ? undo_point_->next_wait() : Wait();
  const int timeout = guard_->timeout();
  if (timeout >= 0 && (wait.timeout < 0 || timeout < wait.timeout)) wait.timeout = timeout;
  return wait;
}

void Protection::catch_up(bool is_idle) {
  follow_renames();
  guard_->catch_up(is_idle);
  tell_interest();
  if (undo_point_) undo_point_->catch_up(is_idle);
}

void Protection::finish(supervisor::Outcome& outcome) {
  follow_renames();
  settle_guard(outcome);
  guard_.reset();
  if (undo_point_) undo_point_->finish(outcome);
  if (unmonitored_) unmonitored_->finish(outcome);
  if (drafting_) drafting_->finish(outcome);
  if (plan_) keep_drafted_answers(*plan_);
  unmonitored_.reset();
  undo_point_.reset();
  drafting_.reset();
  save_markers();
}

void Protection::save_markers() try {
  if (markers_) markers_->save();
} catch (const sys::Error& error) {
  markers_.reset();
  terminal::print_notice(
      terminal::Tone::error,
      sys::format(
          "the command marked a folder as a cache, so undo may not record later changes in it: {}",
          error.what()),
      {"to have that folder recorded, list it in snapshots.include"});
}

void Protection::settle_guard(supervisor::Outcome& outcome) try {
  if (!guard_) return;
  const std::string project = plan_->project ? roots_.on_host(plan_->project->root.real) : "";
  const guard::Settlement settlement = guard_->finish();
  outcome.held_paths = report_settlement(plan_->user, project, settlement, /*after_crash=*/false);
  keep_held_answers(*plan_, project, settlement.held);
} catch (const std::exception& error) {
  terminal::print_notice(
      terminal::Tone::error,
      sys::format("cannot finish holding the changes to guarded paths: {}", error.what()),
      {"before you use git or an editor here, run: jail changes"});
}

}  // namespace jail::changes
