#include "features/changes/drafting.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "features/changes/draft/git_setup.h"
#include "features/changes/draft/layer.h"
#include "features/changes/draft/marks.h"
#include "features/changes/draft/masked_layers.h"
#include "features/changes/draft/retention.h"
#include "features/changes/monitoring.h"
#include "features/changes/progress_bar.h"
#include "features/changes/settings.h"
#include "features/changes/shared_folders.h"
#include "features/changes/undo_point.h"
#include "features/changes/unmonitored.h"
#include "sandbox/overlay.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

/// If true, a base can be noted just before each change, and the host's files need not be listed.
bool sees_every_write(const plan::Plan& plan) {
  return is_monitored(plan) && plan.found<SharedFolders>().paths.empty();
}

}  // namespace

void lay_out(draft::Draft& draft, const plan::Plan& plan, const undo::Progress& progress) {
  draft::State& state = draft.state();
  state.copies.clear();
  const std::string trial = "drafts/" + state.label.name + "/trial";
  for (const auto& root : state.roots) {
    state.copies.push_back(
        sandbox::can_overlay(root, sys::join_path(draft.archive().path(), trial)) ? 0 : 1);
    draft.archive().remove(trial);
  }
  const auto is_hidden = [&](const std::string& path) {
    return std::any_of(plan.facts.hidden.begin(), plan.facts.hidden.end(),
                       [&](const auto& hidden) { return hidden.value.real == path; });
  };
  state.label.started = undo::clock_now();
  draft::make_layers(draft, is_hidden, progress);
  state.created = state.label.started;
}

void label_draft(draft::Draft& draft, const plan::Plan& plan) {
  draft::State& state = draft.state();
  const std::string name = state.label.name;
  state.label = label_of(plan);
  state.session_name = std::exchange(state.label.name, name);
  state.launch = launch_of(plan);
  // A pattern that any earlier run of the draft guarded stays guarded.
  for (auto& pattern :
       std::exchange(state.guarding, guard::Guarding::of(plan.total.filesystem)).guard) {
    if (!sys::contains(state.guarding.guard, pattern))
      state.guarding.guard.push_back(std::move(pattern));
  }
}

DraftChoice choose_project_draft(const plan::Plan& plan) {
  return {plan.request.name.empty() ? plan.session : plan.request.name,
          undo::roots_of(*plan.project)};
}

Drafting::Drafting(const plan::Plan& plan, const DraftChoice& choice, plan::Additions& additions)
    : plan_(plan),
      name_(choice.name),
      roots_(choice.roots),
      archive_(plan.user, plan.project.value_or(host::Project())) {
  draft::Draft draft(archive_, name_);
  draft::State& state = draft.state();
  occupied_ = draft.occupy();
  if (!occupied_)
    throw sys::Error(sys::format("a session is running in the draft {}", name_),
                     "enter that session, or fork it");
  if (!draft.is_new() && state.roots != roots_ && !state.applies_at_exit)
    throw sys::Error(
        sys::format("the project's repository has moved since the draft {} was made", name_),
        "apply or discard it");
  if (!draft.is_new() && state.applies_at_exit)
    throw sys::Error(
        sys::format("the draft {} still holds the changes of a run that had no write monitor",
                    name_),
        "apply or discard it");
  state.roots = roots_;
  state.applies_at_exit = choice.applies_at_exit;
  draft.is_new()
      ? lay_out(draft, plan, ProgressBar("copying the project", plan.is_quiet()).progress())
      : draft.refresh();
  draft::restore_whiteouts(draft);
  draft::prepare_git(draft);
  draft::put_masked_copies(draft, plan, additions);
  sys::Strings hidden;
  for (const auto& [path, origin] : plan.facts.hidden) {
    if (draft.layout().root_of(path.real)) hidden.push_back(path.real);
  }
  draft::mark_hidden(draft, hidden);

  label_draft(draft, plan);
  draft.save();
  for (const auto& root : roots_) followed_.add(root);
  bases_.emplace(draft, hidden);
  for (size_t index = 0; index < state.roots.size(); ++index)
    additions.layers.push_back({state.roots[index], draft.layer(index), state.copies[index] == 0});
  if (state.has_home && !plan.facts.home_store.empty()) additions.home_store = draft.home();
  // An overlay cannot rename every folder, or link to every file, by itself.
  if (std::ranges::count(state.copies, 0) > 0 && !leaves_listener_free(plan))
    additions.notified_calls = {"rename", "renameat", "renameat2", "link", "linkat"};
}

void Drafting::on_launch() {
  if (!sees_every_write(plan_)) bases_->list_host();
}

void Drafting::start(int root) {
  root_ = sys::open_at(root, ".", O_PATH);
  for (const auto& folder : plan_.found<SharedFolders>().paths) {
    if (holds(folder)) sys::make_directories_at(root, folder.substr(1));
  }
  if (sees_every_write(plan_)) return;
  follower_ =
      std::jthread([this](const std::stop_token& stop) { bases_->follow_host(root_.get(), stop); });
}

bool Drafting::holds(const std::string& path) const {
  return std::ranges::any_of(roots_, [&](const auto& root) { return sys::is_within(path, root); });
}

void Drafting::before_write(const sandbox::monitor::Question& question) {
  using enum sandbox::monitor::Write::Kind;
  const sandbox::monitor::Write& write = question.write;
  if (question.collides || !sees_every_write(plan_)) return;
  const bool moves = write.kind == rename || write.kind == exchange;
  if (question.target.mode != 0) {
    bases_->note(root_.get(), write.path, write.kind == unlink,
                 write.kind == exchange && S_ISDIR(question.target.mode));
  }
  // An editor may move a file aside, and write the new version under the old name.
  if ((moves || write.kind == link) && !write.source.empty())
    bases_->note(root_.get(), write.source, false, moves && S_ISDIR(question.source.mode));
}

void Drafting::keep_for_review(draft::Draft& draft, supervisor::Outcome& outcome) const {
  const draft::Changes changes = draft.changes();
  changes.empty() && plan_.request.name.empty() ? draft.remove() : draft.save();
  report_draft(plan_, draft, changes, outcome);
}

void report_draft(const plan::PartialPlan& plan, const draft::Draft& draft,
                  const draft::Changes& changes, supervisor::Outcome& outcome) {
  const std::string& name = draft.state().label.name;
  const std::string summary = summarize(draft.archive().project(), changes, outcome);
  if (changes.empty() || plan.is_quiet() || plan.found<SentAway>().is_set) return;
  terminal::print_notice(terminal::Tone::notice, sys::format("in the draft {}: {}", name, summary),
                         {"see: jail changes --patch    accept: jail apply    drop: jail discard",
                          sys::format("to go on: jail --draft --name {} …", name)});
}

void Drafting::finish(supervisor::Outcome& outcome) try {
  follower_ = {};
  root_.reset();
  followed_.find_moves();
  const std::string project = followed_.on_host(archive_.project().root.real);
  const draft::Archive archive(plan_.user, project == archive_.project().root.real
                                               ? archive_.project()
                                               : host::require_project(plan_.user, project));
  {
    draft::Draft draft(archive, name_);
    for (size_t index = 0; index < roots_.size(); ++index) {
      if (draft.is_new() || draft.state().roots.at(index) != followed_.on_host(roots_[index]))
        throw sys::Error(plan_.user.show(roots_[index]) +
                         " was renamed; give it its old name again");
    }
    draft.refresh();
    draft.state().label.ended = undo::clock_now();
    // The overlay leaves a folder that even its owner cannot enter, which would stop an `rm -r`.
    for (size_t index = 0; index < roots_.size(); ++index)
      ::chmod((draft.layer(index) + "/work/work").c_str(), 0700);
    draft.state().applies_at_exit ? apply_at_exit(draft, {.quiet = plan_.is_quiet()}, outcome)
                                  : keep_for_review(draft, outcome);
    occupied_.reset();
  }
  draft::prune_if_due(archive, plan_.settings<Snapshots>(), 0);
} catch (const std::exception& error) {
  terminal::print_notice(terminal::Tone::error,
                         sys::format("cannot finish the draft {}: {}", name_, error.what()),
                         {"the draft is kept; try: jail changes " + name_});
}

}  // namespace jail::changes
