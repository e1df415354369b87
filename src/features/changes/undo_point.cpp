#include "features/changes/undo_point.h"

#include <map>

#include "features/changes/draft/retention.h"
#include "features/changes/held.h"
#include "features/changes/progress_bar.h"
#include "features/changes/settings.h"
#include "features/changes/undo/git_rules.h"
#include "plan/saved_request.h"
#include "policy/amounts.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {

using terminal::Tone;

bool UndoPoint::is_wanted(const plan::Plan& plan) {
  const auto& [wanted, origin] = plan.settings<Snapshots>().wanted;
  return plan.project && plan.policy.project_mode.value == policy::ProjectMode::write &&
         (origin.source.empty() ? !plan.policy.agent.empty() : wanted);
}

UndoPoint::UndoPoint(const plan::Plan& plan) : plan_(plan) {
  try {
    ProgressBar bar("recording the project", plan.request.verbosity == plan::Verbosity::quiet);
    recording_.emplace(undo::Archive(plan.user, *plan.project), label_of(plan), launch_of(plan),
                       scan_rules_of(plan), undo::Guarding::of(plan.total.filesystem),
                       bar.progress());
  } catch (const sys::Error& error) {
    throw sys::Error(
        sys::format("cannot record the project for jail undo: {}", error.what()),
        error.fix().empty() ? "free some space, or run with --no-snapshot" : error.fix());
  }
  report_left_out(plan, recording_->left_out());
}

void UndoPoint::finish(supervisor::Outcome& outcome) try {
  const bool quiet = plan_.request.verbosity == plan::Verbosity::quiet;
  const undo::Archive archive(plan_.user, *plan_.project);
  const undo::Changes changes =
      recording_->finish(archive, ProgressBar("looking for changes", quiet).progress());
  const std::string summary = summarize(*plan_.project, changes, outcome);
  if (!changes.empty() && !quiet)
    terminal::print_notice(Tone::notice, summary + " (see: jail changes; revert: jail undo)");
  draft::prune_if_due(archive, plan_.settings<Snapshots>(), recording_->bytes_read());
} catch (const std::exception& error) {
  terminal::print_notice(Tone::error, sys::format("cannot tell what has changed: {}", error.what()),
                         {"the snapshot is kept; try: jail changes"});
}

undo::Label label_of(const plan::PartialPlan& plan) {
  return {plan.session, plan.request.name, sys::name_of(plan.request.argv.front()).substr(0, 255),
          undo::clock_now()};
}

undo::Launch launch_of(const plan::PartialPlan& plan) {
  return {plan::save_request(plan.request), plan.request.argv};
}

undo::ScanRules scan_rules_of(const plan::PartialPlan& plan) {
  const Snapshots& settings = plan.settings<Snapshots>();
  undo::ScanRules rules{.skip = policy::without_origins(settings.skip),
                        .budget = settings.budget.value == 0 ? UINT64_MAX : settings.budget.value,
                        .state = sys::resolve(plan.user.state).real};
  for (const auto& name : settings.include) std::erase(rules.skip, name.value);
  return rules;
}

std::string summarize(const host::Project& project, const undo::Changes& changes,
                      supervisor::Outcome& outcome) {
  std::map<std::string, size_t> files;
  std::map<std::string, size_t> folders;
  bool in_git = false;
  for (const auto& change : changes) {
    if (!undo::git_dir_around(change.path, project).empty()) {
      in_git = true;
      continue;
    }
    const bool is_folder = (change.after.exists() ? change.after : change.before).is_folder();
    ++(is_folder ? folders : files)[change.kind()];
    if (!is_folder) outcome.changed_files.emplace_back(change.path, change.kind());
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

void report_left_out(const plan::PartialPlan& plan, const sys::Strings& paths) {
  if (paths.empty() || plan.request.verbosity == plan::Verbosity::quiet) return;
  sys::Strings names;
  for (const auto& path : paths) names.push_back(show_path(plan.user, plan.paths.project(), path));
  report_left_out(names, plan.settings<Snapshots>().budget.value);
}

void report_left_out(const sys::Strings& names, uint64_t budget) {
  if (names.empty()) return;
  terminal::print_notice(
      Tone::notice, "left out of the snapshot: " + terminal::abridged_list(names),
      {sys::format("unreadable, or beyond snapshots.budget = \"{}\"", policy::show_size(budget))});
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
