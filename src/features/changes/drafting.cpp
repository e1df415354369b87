#include "features/changes/drafting.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <utility>

#include "features/changes/draft/git_setup.h"
#include "features/changes/draft/layer.h"
#include "features/changes/draft/marks.h"
#include "features/changes/draft/retention.h"
#include "features/changes/progress_bar.h"
#include "features/changes/settings.h"
#include "features/changes/undo_point.h"
#include "sandbox/overlay.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

using terminal::Tone;

class RenameHelper : public supervisor::RunningFeature {
 public:
  RenameHelper(const supervisor::RunContext& context, int root)
      : spec_(context.plan.spec),
        root_(sys::open_at(root, ".", O_PATH)),
        subscription_(context.calls.subscribe(
            [this](const sandbox::Notification& call) { return prepare(call); })) {}

 private:
  /// The call itself then goes on, with the caller's own rights.
  int prepare(const sandbox::Notification& call) const try {
#ifdef SYS_rename
    if (call.number() == SYS_rename) prepare(call, AT_FDCWD, 0);
#endif
    if (call.number() == SYS_renameat || call.number() == SYS_renameat2)
      prepare(call, static_cast<int>(call.argument(0)), 1);
    if (call.number() == SYS_renameat2 && (call.argument(4) & RENAME_EXCHANGE) != 0)
      prepare(call, static_cast<int>(call.argument(2)), 3);
    return 0;
  } catch (const sys::Error& error) {
    return error.code() != 0 ? error.code() : EXDEV;
  }

  void prepare(const sandbox::Notification& call, int dir, size_t argument) const {
    const std::string path = call.text(call.argument(argument), PATH_MAX).value_or("");
    if (!path.empty())
      sandbox::make_renamable(spec_, root_.get(),
                              path.starts_with('/') ? path : call.path_of(dir) + "/" + path);
  }

  const plan::LaunchSpec& spec_;
  sys::Fd root_;
  sandbox::SeccompListener::Subscription subscription_;
};

}  // namespace

void lay_out(draft::Draft& draft, const plan::Plan& plan, const undo::Progress& progress) {
  draft::State& state = draft.state();
  state.roots = undo::roots_of(*plan.project);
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
  state.label.name = name;
  state.launch = launch_of(plan);
  // Whatever any of its runs guarded stays flagged.
  for (auto& pattern :
       std::exchange(state.guarding, guard::Guarding::of(plan.total.filesystem)).guard) {
    if (!sys::contains(state.guarding.guard, pattern))
      state.guarding.guard.push_back(std::move(pattern));
  }
}

Drafting::Drafting(const plan::Plan& plan, plan::Additions& additions)
    : plan_(plan),
      name_(plan.request.name.empty() ? plan.session : plan.request.name),
      archive_(plan.user, *plan.project) {
  draft::Draft draft(archive_, name_);
  draft::State& state = draft.state();
  occupied_ = draft.occupy();
  if (!occupied_)
    throw sys::Error(sys::format("a session is running in the draft {}", name_),
                     "enter that session, or fork it");
  if (!draft.is_new() && state.roots != undo::roots_of(*plan.project))
    throw sys::Error(
        sys::format("the project's repository has moved since the draft {} was made", name_),
        "apply or discard it");
  draft.is_new()
      ? lay_out(draft, plan, ProgressBar("copying the project", plan.is_quiet()).progress())
      : draft.refresh();
  draft::restore_whiteouts(draft);
  draft::prepare_git(draft);
  sys::Strings hidden;
  for (const auto& [path, origin] : plan.facts.hidden) {
    if (draft.layout().root_of(path.real)) hidden.push_back(path.real);
  }
  draft::mark_hidden(draft, hidden);

  label_draft(draft, plan);
  draft.save();
  bases_.emplace(draft, hidden);
  bases_->list_host();
  for (size_t index = 0; index < state.roots.size(); ++index)
    additions.layers.push_back({state.roots[index], draft.layer(index), state.copies[index] == 0});
  if (state.has_home && !plan.facts.home_store.empty()) additions.home_store = draft.home();
  // An overlay cannot rename every folder by itself.
  if (std::ranges::count(state.copies, 0) > 0)
    additions.notified_calls = {"rename", "renameat", "renameat2"};
}

std::unique_ptr<supervisor::RunningFeature> Drafting::start(const supervisor::RunContext& context,
                                                            int root) {
  root_ = sys::open_at(root, ".", O_PATH);
  follower_ =
      std::jthread([this](const std::stop_token& stop) { bases_->follow_host(root_.get(), stop); });
  return std::make_unique<RenameHelper>(context, root);
}

void Drafting::finish(supervisor::Outcome& outcome) try {
  follower_ = {};
  root_.reset();
  {
    draft::Draft draft(archive_, name_);
    draft.refresh();
    draft.state().label.ended = undo::clock_now();
    // The overlay leaves a folder that even its owner cannot enter, which would stop an `rm -r`.
    for (const auto& layer : plan_.facts.layers)
      ::chmod((layer.folder + "/work/work").c_str(), 0700);
    const draft::Changes changes = draft.changes();
    changes.empty() && plan_.request.name.empty() ? draft.remove() : draft.save();
    occupied_.reset();
    const std::string summary = summarize(*plan_.project, changes, outcome);
    if (!changes.empty() && plan_.request.verbosity != plan::Verbosity::quiet) {
      terminal::print_notice(
          Tone::notice, sys::format("in the draft {}: {}", name_, summary),
          {"see: jail changes --patch    accept: jail apply    drop: jail discard",
           sys::format("to go on: jail --draft --name {} …", name_)});
    }
  }
  draft::prune_if_due(archive_, plan_.settings<Snapshots>(), 0);
} catch (const std::exception& error) {
  terminal::print_notice(
      Tone::error,
      sys::format("cannot tell what the draft {} has changed: {}", name_, error.what()),
      {"the draft is kept; try: jail changes " + name_});
}

}  // namespace jail::changes
