#include "features/changes/undo_point.h"

#include <algorithm>
#include <map>
#include <utility>

#include "features/changes/after_rename.h"
#include "features/changes/draft/retention.h"
#include "features/changes/guard/run_folder.h"
#include "features/changes/held.h"
#include "features/changes/progress_bar.h"
#include "features/changes/settings.h"
#include "features/changes/undo/git_rules.h"
#include "plan/saved_request.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {

using terminal::Tone;

namespace {

uint64_t budget_of(const plan::PartialPlan& plan) {
  const uint64_t budget = plan.settings<Snapshots>().budget.value;
  return budget == 0 ? UINT64_MAX : budget;
}

}  // namespace

bool UndoPoint::is_wanted(const plan::Plan& plan) {
  const auto& [wanted, origin] = plan.settings<Snapshots>().wanted;
  return origin.source.empty() ? !plan.policy.agent.empty() : wanted;
}

UndoPoint::UndoPoint(const plan::Plan& plan, undo::CacheMarkers& markers)
    : plan_(plan),
      project_(plan.project.value_or(host::Project())),
      record_{.label = label_of(plan), .roots = undo::roots_of(project_)},
      skipped_(markers, record_.roots, project_.root.real,
               {policy::without_origins(plan.settings<Snapshots>().skip),
                policy::without_origins(plan.settings<Snapshots>().include)}),
      recorder_([this] { return run_folder(); }, budget_of(plan), skipped_,
                [this](const auto& path, const auto& cause) { on_loss(path, cause); }) {
  start_git_recorder();
}

void UndoPoint::start_git_recorder() {
  git_recorder_.emplace(project_,
                        [this](const undo::GitChanges& changes) { recorder_.note(changes); });
}

/// The project's state is found by the name that it had when this process first asked.
undo::Archive UndoPoint::open_archive() const {
  return {plan_.user, plan_.project.value_or(host::Project())};
}

int UndoPoint::run_folder() {
  if (!recording_) {
    record_.launch = launch_of(plan_);
    note_unreviewed();
    recording_.emplace(open_archive(), record_);
  }
  return recording_->folder();
}

void UndoPoint::note_unreviewed() {
  if (!record_.unreviewed.guard.empty() ||
      !guard::has_runs_in_place(plan_.user, plan_.paths.project(), plan_.session))
    return;
  record_.unreviewed = undo::Guarding::of(plan_.total.filesystem);
  save_record();
}

void UndoPoint::save_record() {
  if (recording_) open_archive().save(undo::Archive::record_file(record_.label.session), record_);
}

void UndoPoint::add_root(const std::string& path) {
  if (sys::contains(record_.roots, path)) return;
  record_.roots.push_back(path);
  save_record();
}

void UndoPoint::move_root(const std::string& from, const std::string& to) {
  const auto move = [&](std::string& path) { path = after_rename(path, from, to); };
  git_recorder_->finish();
  move(project_.root.real);
  if (project_.repository) {
    move(project_.repository->git_dir);
    move(project_.repository->common_dir);
  }
  start_git_recorder();
  for (auto& root : record_.roots) move(root);
  for (auto& folder : record_.rules.skip) move(folder);
  skipped_.move_root(from, to);
  recorder_.move_root(from, to);
  save_record();
}

void UndoPoint::before(const Write& write, const sys::Strings& shadowed) {
  if (!git_recorder_->before(write)) recorder_.before(write, shadowed);
}

void UndoPoint::after(const Write& write, bool succeeded) {
  if (!git_recorder_->after(write, succeeded) || recorder_.is_writing())
    recorder_.after(write, succeeded);
}

void UndoPoint::replace(const std::string& path, bool was_missing,
                        const std::function<void()>& change) {
  note_unreviewed();
  recorder_.replace(path, was_missing, change);
}

std::string UndoPoint::unrecorded_folder(const std::string& path) {
  constexpr size_t kMaxNamed = 100;
  std::string folder = skipped_.around(sys::parent_of(path));
  // The monitor reports no further write in it.
  sys::Strings& written = record_.rules.skip;
  if (!folder.empty() && written.size() < kMaxNamed && !sys::contains(written, folder))
    written.push_back(folder);
  return folder;
}

sandbox::monitor::WriteHandler::Wait UndoPoint::next_wait() {
  return {recorder_.fd(), recorder_.timeout()};
}

void UndoPoint::catch_up(bool is_idle) { recorder_.catch_up(is_idle); }

sys::Strings UndoPoint::show(const sys::Strings& paths) const {
  return show_paths(plan_.user, project_.root.real, paths);
}

void UndoPoint::on_loss(const std::string& path, const sys::Error& cause) {
  const bool is_first = unkept_.empty();
  unkept_.insert(path);
  if (plan_.settings<Snapshots>().allows_loss.value) return;
  const std::string way_on = cause.code() == EACCES
                                 ? "make it readable"
                                 : (cause.fix().empty() ? "free some space" : cause.fix());
  const sys::Error refusal(
      sys::format("refused a change to {}, as undo could not restore it: {}",
                  show_path(plan_.user, project_.root.real, path), cause.what()),
      way_on + ", list its folder in snapshots.skip, or set snapshots.allow_loss = true", ENOSPC);
  if (is_first) terminal::print_notice(refusal);
  throw sys::Error(refusal);
}

void UndoPoint::report_losses() const {
  const sys::Strings names = show({unkept_.begin(), unkept_.end()});
  const bool is_allowed = plan_.settings<Snapshots>().allows_loss.value;
  if (is_allowed && !plan_.is_quiet())
    report_names(Tone::notice, "not kept for undo, as snapshots.allow_loss is set: ", names);
  if (!is_allowed && names.size() > 1)
    report_names(Tone::error, "refused changes that undo could not have taken back: ", names,
                 {"free some space, raise snapshots.budget, or set snapshots.allow_loss = true"});
}

void UndoPoint::report_unrecorded() const {
  if (!plan_.is_quiet())
    report_names(Tone::notice,
                 "written, but not recorded for jail undo: ", show(record_.rules.skip));
}

void UndoPoint::finish(supervisor::Outcome& outcome) try {
  git_recorder_->finish();
  undo::RunState state = recorder_.finish();
  report_losses();
  const auto is_blank = [](const auto& entry) { return entry.second.is_blank(); };
  if (!recording_ && state.git.empty() && std::ranges::all_of(state.files, is_blank))
    return report_unrecorded();
  run_folder();
  note_unreviewed();
  const undo::Archive archive = open_archive();
  const undo::Finished finished =
      undo::finish_record(archive, record_, std::move(state),
                          ProgressBar("saving for jail undo", plan_.is_quiet()).progress());

  const std::string summary =
      summarize(project_, std::exchange(record_.changes, {}), outcome, !record_.git.empty());
  if (!summary.empty() && !plan_.is_quiet())
    terminal::print_notice(Tone::notice, summary + " (see: jail changes; revert: jail undo)");
  if (summary.empty()) report_unrecorded();
  if (!plan_.is_quiet()) {
    report_names(Tone::notice, "a program outside the jail overwrote the run's changes: ",
                 show(finished.overwritten),
                 {"to get back what was there before the run: jail undo --force " +
                  finished.overwritten_session});
  }
  draft::prune_if_due(archive, plan_.settings<Snapshots>(), finished.bytes_stored);
} catch (const std::exception& error) {
  terminal::print_notice(Tone::error,
                         sys::format("cannot finish the record for jail undo: {}", error.what()),
                         {"if the disk is full, free some space; then try: jail changes"});
}

undo::Label label_of(const plan::PartialPlan& plan) {
  return {plan.session, plan.request.name, sys::name_of(plan.request.argv.front()).substr(0, 255),
          undo::clock_now()};
}

undo::Launch launch_of(const plan::PartialPlan& plan) {
  auto [options, argv] = plan::save_request(plan);
  return {std::move(options), std::move(argv)};
}

undo::ScanRules scan_rules_of(const plan::PartialPlan& plan) {
  const Snapshots& settings = plan.settings<Snapshots>();
  undo::ScanRules rules{.skip = policy::without_origins(settings.skip),
                        .budget = budget_of(plan),
                        .state = sys::resolve(plan.user.state).real};
  for (const auto& name : settings.include) std::erase(rules.skip, name.value);
  return rules;
}

std::string summarize(const host::Project& project, undo::Changes changes,
                      supervisor::Outcome& outcome, bool has_git_changes) {
  std::map<std::string, size_t> files;
  std::map<std::string, size_t> folders;
  bool in_git = has_git_changes;
  outcome.changed_files.reserve(outcome.changed_files.size() + changes.size());
  for (undo::Change& change : changes) {
    if (!undo::git_dir_around(change.path, project).empty()) {
      in_git = true;
      continue;
    }
    const bool is_folder = (change.after.exists() ? change.after : change.before).is_folder();
    ++(is_folder ? folders : files)[change.kind()];
    if (!is_folder) outcome.changed_files.emplace_back(std::move(change.path), change.kind());
  }
  sys::Strings parts;
  for (const auto& [kind, count] : files.empty() ? folders : files) {
    const std::string noun =
        sys::format(" {}{}", files.empty() ? "folder" : "file", count == 1 ? "" : "s");
    parts.push_back(sys::format("{}{} {}", count, parts.empty() ? noun : "", kind));
  }
  if (in_git) parts.emplace_back(parts.empty() ? "git's records changed" : "and git's records");
  return sys::join(parts, ", ");
}

void recover_records(const host::User& user, const host::Project& project) {
  if (!undo::has_unfinished(user, project.root.real)) return;
  const auto recovered = undo::finish_unfinished(undo::Archive(user, project),
                                                 ProgressBar("looking for changes").progress());
  report_recovered(recovered);
}

void report_recovered(const undo::Recovered& recovered) {
  for (const auto& label : recovered.rewrites)
    terminal::print_notice(Tone::notice,
                           sys::format("finished a {} that was cut short", label.command),
                           {"to revert it: jail undo " + label.session});
  for (const auto& problem : recovered.problems) terminal::print_notice(Tone::error, problem);
}

}  // namespace jail::changes
