#include "features/changes/draft/named_snapshot.h"

#include <fcntl.h>

#include <set>

#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/tree.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

using Type = Item::Type;

void make_at(const Archive& archive, const std::string& path, const Item& item,
             undo::Loans& loans) {
  const sys::Fd content = item.is_file() ? archive.objects().open(item, loans) : sys::Fd();
  if (!item.exists() || item.type == Type::skipped || (item.is_file() && !content)) return;
  const sys::Fd dir = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  loans.leave(path, undo::make_item(sys::check(dir.get(), "write", path), sys::name_of(path), item,
                                    content.get(), archive.owner()));
}

void copy_beneath(const Archive& archive, const std::string& from, const std::string& to,
                  undo::Loans& loans) {
  Item item = loans.look_at(from);
  item.source = from;
  make_at(archive, to, item, loans);
  if (!item.is_folder()) return;
  loans.take(from, S_IRUSR | S_IXUSR);
  for (const auto& entry : sys::list_directory(undo::open_path(from, O_PATH).get()))
    copy_beneath(archive, sys::join_path(from, entry.name), sys::join_path(to, entry.name), loans);
}

}  // namespace

std::vector<undo::Label> NamedSnapshot::list(const Archive& archive) {
  std::vector<undo::Label> labels;
  for (const auto& entry : sys::list_directory(archive.folder(), file_of("."))) {
    auto label =
        entry.name.starts_with('.') ? std::nullopt : archive.load_label(kKind, file_of(entry.name));
    if (label) labels.push_back(std::move(*label));
  }
  return labels;
}

bool is_taken(const host::User& user, const std::string& project, const std::string& name) {
  const std::string state = host::project_state(user, project) + "/";
  return !name.empty() && (sys::stat_at(AT_FDCWD, state + Draft::file_of(name)) ||
                           sys::stat_at(AT_FDCWD, state + NamedSnapshot::file_of(name)));
}

sys::Strings take_snapshot(const Archive& archive, NamedSnapshot& snapshot, Draft* draft,
                           const std::string& home, const undo::Progress& progress) {
  sys::Strings left_out;
  const auto record = [&](const std::string& folder) {
    const undo::Scan scan = archive.scan(folder, snapshot.rules, progress);
    left_out.insert(left_out.end(), scan.left_out.begin(), scan.left_out.end());
    return scan.root;
  };
  snapshot.roots = undo::roots_of(archive.project());
  for (const auto& root : snapshot.roots) snapshot.trees.push_back(record(root));
  if (undo::look_at(home).is_folder()) snapshot.home = record(home);
  if (draft != nullptr) snapshot.drafted = view_of(*draft);
  undo::Loans loans;
  for (auto& [path, before, after, raced] : snapshot.drafted) {
    const sys::Fd file = after.is_file() ? archive.objects().open(after, loans) : sys::Fd();
    if (file) archive.objects().add(file.get(), after);
    after.source.clear();
  }
  return left_out;
}

Changes view_of(Draft& draft) {
  draft.refresh();
  Changes view;
  for (Change change : draft.state().known) {
    if (change.after.type == Type::skipped || change.before.same_as(change.after)) continue;
    if (change.after.is_file()) change.after.source = draft.place_of(change.path);
    view.push_back(std::move(change));
  }
  return view;
}

Changes view_of(const Archive& archive, const NamedSnapshot& snapshot,
                const undo::Progress& progress) {
  Changes view;
  for (size_t i = 0; i < snapshot.roots.size(); ++i) {
    const Item now = archive.scan(snapshot.roots[i], snapshot.rules, progress).root;
    undo::compare(archive.objects(), snapshot.roots[i], now, snapshot.trees.at(i), view);
  }
  std::erase_if(view, [&](const Change& change) {
    const bool left_out =
        change.after.type == Type::skipped || (change.after.is_file() && change.after.id.empty());
    const bool is_hidden =
        change.before.type == Type::skipped && snapshot.rules.hidden.contains(change.path);
    return left_out || is_hidden || undo::find(snapshot.drafted, change.path) != nullptr;
  });
  for (Change& change : view) change.before = change.after;
  view.insert(view.end(), snapshot.drafted.begin(), snapshot.drafted.end());
  undo::sort_by_path(view);
  return view;
}

Changes compare_views(const Archive& archive, const Changes& from, const Changes& to) {
  std::set<std::string> paths;
  for (const Changes* view : {&from, &to}) {
    for (const auto& change : *view) paths.insert(change.path);
  }
  undo::Loans loans;
  const auto item_in = [&](const Changes& view, const std::string& path) {
    const Change* own = undo::find(view, path);
    Item item = own != nullptr ? own->after : undo::look_at(path);
    if (own == nullptr) item.source = path;
    const sys::Fd file =
        item.is_file() && item.id.empty() ? archive.objects().open(item, loans) : sys::Fd();
    if (file) item.id = undo::hash_content(file.get());
    return item;
  };
  Changes changes;
  for (const auto& path : paths) {
    Change change{path, item_in(from, path), item_in(to, path)};
    if (!change.before.same_as(change.after) &&
        !undo::stage_the_same(archive, path, change.before, change.after))
      changes.push_back(std::move(change));
  }
  return changes;
}

void restore_tree(const Archive& archive, const Item& tree, const std::string& to) {
  Changes all;
  undo::compare(archive.objects(), to, {}, tree, all);
  undo::Loans loans;
  for (const auto& change : all) make_at(archive, change.path, change.after, loans);
}

void copy_tree(const Archive& archive, const std::string& from, const std::string& to) {
  undo::Loans loans;
  copy_beneath(archive, from, to, loans);
}

}  // namespace jail::changes::draft
