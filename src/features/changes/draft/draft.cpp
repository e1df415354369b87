#include "features/changes/draft/draft.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "features/changes/draft/layer.h"
#include "features/changes/draft/marks.h"
#include "features/changes/guard/bystanders.h"
#include "features/changes/guard/rules.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/rewrite.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::draft {

std::vector<undo::Label> Draft::list(const Archive& archive) {
  std::vector<undo::Label> labels;
  for (const auto& entry : sys::list_directory(archive.folder(), "drafts")) {
    if (auto label = archive.load_label(State::kKind, file_of(entry.name)))
      labels.push_back(std::move(*label));
  }
  std::sort(labels.begin(), labels.end(),
            [](const auto& a, const auto& b) { return a.started < b.started; });
  return labels;
}

Draft::Draft(const Archive& archive, const std::string& name)
    : archive_(archive),
      lock_(archive.lock("snapshots/drafting/" + name, true)),
      state_(archive.load<State>(file_of(name)).value_or(State{.label = {.name = name}})) {}

sys::Fd Draft::occupy() const {
  // The file is not called "lock": seeding the private home takes a lock of that name in the same
  // folder.
  return archive_.lock("drafts/" + state_.label.name + "/running", false);
}

std::string Draft::folder() const { return archive_.path() + "/drafts/" + state_.label.name; }

std::string Draft::layer(size_t index) const { return sys::format("{}/{}", folder(), index); }

bool Draft::is_copied(const std::string& path) const {
  const auto index = layout().root_of(path);
  return index && state_.copies.at(*index) != 0;
}

const Change* Draft::own_change(const std::string& path) const {
  const Change* known = undo::find(state_.known, path);
  const bool is_own = known != nullptr && known->after.type != Item::Type::skipped &&
                      !known->before.same_as(known->after);
  return is_own ? known : nullptr;
}

Item Draft::view(const std::string& path) const {
  const Change* known = undo::find(state_.known, path);
  const bool is_own = known != nullptr && known->after.type != Item::Type::skipped;
  if (!is_own && is_copied(path)) return {};
  Item item = is_own ? known->after : undo::look_at(path);
  if (item.is_file()) item.source = is_own ? place_of(path) : path;
  return item;
}

void Draft::refresh() { state_.known = read_layers(*this); }

Changes Draft::changes() const {
  Changes changes;
  undo::Loans loans;
  for (Change change : state_.known) {
    if (change.after.type == Item::Type::skipped || change.before.same_as(change.after)) continue;
    // A copy has an empty file in place of a hidden one, and the command never had the real one.
    if (is_copied(change.path) && change.before.is_file() && change.before.inode == 0 &&
        change.before.size == 0 && !change.after.exists())
      continue;
    if (change.after.is_file()) change.after.mode &= 01777;
    if (undo::identify(change.path, change.before, loans).same_as(change.after)) continue;
    if (change.before.is_file()) change.before.source = change.path;
    if (change.after.is_file()) change.after.source = place_of(change.path);
    drop_marks(*this, change);
    changes.push_back(std::move(change));
  }
  guard::Rules rules(archive_.project(), {});
  for (const auto& root : state_.roots) rules.add_root(root);
  std::erase_if(changes, [&](const Change& change) {
    if (!change.after.exists() && guard::belongs_to_outside_work_tree(rules, change.path))
      return true;
    return !change.raced &&
           undo::stage_the_same(archive_, change.path, change.before, change.after);
  });
  return changes;
}

void Draft::agree_on(const Changes& changes, bool applied) {
  Changes unapplied;
  for (Change& known : state_.known) {
    const Change* agreed = undo::find(changes, known.path);
    const Change* earlier = undo::find(state_.unapplied, known.path);
    if (applied && agreed != nullptr) {
      unapplied.push_back({known.path, known.before, {}, known.raced});
    } else if (!applied && earlier != nullptr &&
               (agreed != nullptr || is_merged_by_git(archive_, known.path))) {
      // What the undo has put back may hold edits of the user's, which the draft never saw.
      known.before = earlier->before;
      known.raced = earlier->raced;
      agreed = nullptr;
    }
    if (earlier != nullptr && (!applied || agreed == nullptr)) unapplied.push_back(*earlier);
    if (agreed == nullptr) continue;
    known.before = agreed->after;
    known.before.source.clear();
    known.raced = false;
    // The host may have been given only the harmless lines.
    if (applied && known.after.is_file() && known.after.id.empty() &&
        known.after.size == agreed->after.size)
      known.after.id = agreed->after.id;
  }
  state_.unapplied = std::move(unapplied);
}

void Draft::save() { archive_.save(file_of(state_.label.name), state_); }

void Draft::remove() {
  // Rename it away first, so that a half-removed draft is never taken for a draft. If the removal
  // is cut short, pruning removes the rest.
  const sys::Fd trash = sys::make_directories_at(archive_.folder(), "snapshots/trash", 0700);
  const std::string name = sys::random_hex(8);
  if (::renameat(AT_FDCWD, folder().c_str(), trash.get(), name.c_str()) != 0 && errno != ENOENT)
    sys::throw_errno("remove", folder());
  sys::remove_tree(trash.get(), name);
}

}  // namespace jail::changes::draft
