#include "features/remote/home/incoming_draft.h"

#include <fcntl.h>

#include <set>

#include "features/changes/draft/layer.h"
#include "features/changes/drafting.h"
#include "features/remote/settings.h"
#include "features/remote/wire.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::remote {
namespace {

namespace undo = changes::undo;
using changes::undo::Item;

sys::Strings names_in(const std::string& folder) {
  sys::Strings names;
  if (const sys::Fd opened = undo::open_path(folder, O_RDONLY | O_DIRECTORY)) {
    for (auto& entry : sys::read_directory(opened.get())) names.push_back(std::move(entry.name));
  }
  return names;
}

class IncomingWalk {
 public:
  IncomingWalk(const RemoteRun& run, const sys::Strings& roots, const std::string& folder,
               const undo::Objects& objects)
      : roots_(roots),
        before_(folder + "/before"),
        after_(folder + "/after"),
        objects_(objects),
        protected_(run.protected_paths.begin(), run.protected_paths.end()) {
    for (const SentFile& file : run.files) sent_[file.path] = file.item;
    for (const SentCopy& copy : run.copies) copies_[copy.path] = &copy;
    for (const auto& root : roots) {
      if (undo::look_at(after_ + place_in_result(root)).is_folder()) add_entries(root);
    }
  }

  undo::Changes changes;
  std::vector<changes::draft::MaskedPath> masked;
  sys::Strings dropped;
  bool is_too_deep = false;

 private:
  void add_entries(const std::string& path) {
    std::set<std::string> names;
    for (const std::string& side : {before_, after_}) {
      for (auto& name : names_in(side + entries_in_result(path))) names.insert(std::move(name));
    }
    for (const auto& name : names) add(path + "/" + name, false);
  }

  /// A change whose `before` is what was sent at `path`, with its content if that is still known.
  undo::Change start_of(const std::string& path, bool is_deleted) {
    undo::Change change{path};
    Item& before = change.before;
    if (const auto copy = copies_.find(path); copy != copies_.end()) {
      const std::string& text = copy->second->text;
      before = {.type = Item::Type::file,
                .mode = undo::look_at(path).mode,
                .size = text.size(),
                .id = objects_.add(text)};
      if (copy->second->kind == SentCopy::Kind::masked)
        masked.push_back({path, copy->second->syntax});
      return change;
    }
    if (const auto sent = sent_.find(path); sent != sent_.end()) before = sent->second;
    if (!before.is_file()) return change;
    const Item host = undo::look_at(path);
    if (host.is_same_file(before) && host.ctime == before.ctime) return change;
    // The user has changed the file since it was sent, so only the other machine has the old
    // content. If that is false, the merge still takes only the lines that the patch shows.
    const std::string place = before_ + place_in_result(path);
    const sys::Fd file =
        undo::look_at(place).size == before.size ? undo::open_file(place) : sys::Fd();
    if (file) objects_.add(file.get(), before);
    change.raced = !file && (!is_deleted || host.is_same_file(before));
    return change;
  }

  /// False if the folder has something here that the other machine has not deleted.
  bool is_emptied(const std::string& path) const {
    return std::ranges::all_of(names_in(path), [&](const std::string& name) {
      return deleted_.contains(path + "/" + name);
    });
  }

  /// With `is_gone`, a folder above `path` is no folder any more. The result may still have an
  /// entry for `path`, since it keeps those of long paths apart from their folders.
  void add(const std::string& path, bool is_gone) {
    // A work tree may lie within its repository. It has a walk of its own, and cannot be replaced.
    if (sys::contains(roots_, path)) return;
    if (std::ranges::count(path, '/') > kMaxResultDepth) {
      is_too_deep = true;
      return;
    }
    const std::string place = place_in_result(path);
    Item after = is_gone ? Item() : undo::look_at(after_ + place);
    const Item old = undo::look_at(before_ + place);
    if (after.type == Item::Type::pipe) return;
    if (protected_.contains(path)) {
      if (after.exists()) dropped.push_back(path);
      return;
    }
    undo::Change change = start_of(path, !after.exists());
    const Item& before = change.before;
    if (!before.exists() && !after.exists()) return;
    if (before.is_folder() && !after.is_folder()) {
      for (const auto& name : names_in(before_ + entries_in_result(path)))
        add(path + "/" + name, true);
      if (!is_emptied(path)) {
        if (after.exists()) dropped.push_back(path);
        return;
      }
    }
    if (!after.exists()) deleted_.insert(path);
    if (after.type == before.type && after.type == old.type && after.mode == old.mode)
      after.mode = before.mode;
    if (after.is_file()) {
      after.source = after_ + place;
      after.mtime = 0;  // The other machine's clock must not confuse make.
    }
    const bool is_folder = after.is_folder();
    change.after = std::move(after);
    if (!is_folder || !before.same_as(change.after)) changes.push_back(std::move(change));
    if (is_folder) add_entries(path);
  }

  const sys::Strings& roots_;
  std::string before_;
  std::string after_;
  const undo::Objects& objects_;
  std::set<std::string> protected_;
  std::map<std::string, Item> sent_;
  std::map<std::string, const SentCopy*> copies_;
  std::set<std::string> deleted_;
};

/// Removes --on from the stored options, so that a fork of the draft runs on your machine.
undo::Launch launch_at_home(undo::Launch launch) {
  sys::Strings& words = launch.options;
  for (auto word = words.begin(); words.end() - word >= 3;)
    word = *word == kOnKey ? words.erase(word, word + 3) : word + 3;
  return launch;
}

}  // namespace

void make_draft(const plan::PartialPlan& partial, const RemoteRun& run, const std::string& folder,
                supervisor::Outcome& outcome) {
  const undo::Archive archive(partial.user, *partial.project);
  const sys::Strings roots = undo::roots_of(*partial.project);
  IncomingWalk walk(run, roots, folder, archive.objects());
  undo::sort_by_path(walk.changes);
  if (!walk.dropped.empty()) {
    for (auto& path : walk.dropped) path = partial.user.show(path);
    terminal::print_notice(terminal::Tone::notice,
                           "not in the draft, since it would replace what was not sent: " +
                               terminal::abridged_list(walk.dropped));
  }
  if (walk.is_too_deep) {
    terminal::print_notice(
        terminal::Tone::notice,
        sys::format("not in the draft: what lies more than {} folders deep", kMaxResultDepth));
  }
  if (walk.changes.empty()) return;

  std::optional<changes::draft::Draft> draft;
  draft.emplace(archive, run.label.name.empty() ? run.label.session : run.label.name);
  if (!draft->is_new() && draft->state().label.session != run.label.session)
    draft.emplace(archive, run.label.session);
  // An earlier attempt to fetch the result has made the draft already.
  if (!draft->is_new()) return changes::report_draft(partial, *draft, draft->changes(), outcome);

  plan::Plan plan{partial};
  for (const auto& path : run.hidden) plan.facts.hidden.push_back({{.real = path}, {"--on"}});
  changes::draft::State& state = draft->state();
  draft->remove();  // Removes the remains of an interrupted attempt.
  state.roots = roots;
  changes::lay_out(*draft, plan, {});
  changes::draft::write_layers(*draft, walk.changes);
  const std::string name = state.label.name;
  state.label = run.label;
  state.label.ended = undo::clock_now();
  state.session_name = std::exchange(state.label.name, name);
  state.launch = launch_at_home(run.launch);
  state.guarding = run.guarding;
  state.start = run.start;
  state.masked = walk.masked;
  draft->refresh();
  const undo::Changes all = draft->changes();
  all.empty() ? draft->remove() : draft->save();
  changes::report_draft(partial, *draft, all, outcome);
}

}  // namespace jail::remote
