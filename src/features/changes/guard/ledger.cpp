#include "features/changes/guard/ledger.h"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "features/changes/guard/run_folder.h"
#include "features/changes/undo/disk.h"
#include "host/relocation.h"
#include "host/state.h"
#include "sys/files.h"

namespace jail::changes::guard {
namespace {

/// Two changes with the same key give one path the same content.
using ChangeKey = std::tuple<std::string, FileType, std::string, bool>;

ChangeKey key_of(const Change& change) {
  return {change.path, change.after.type, change.after.object, change.after.is_executable()};
}

/// Of the changes that have the same key, the last one stays.
void drop_repeats(std::vector<Change>& changes) {
  std::map<ChangeKey, size_t> counts;
  for (const Change& change : changes) ++counts[key_of(change)];
  std::erase_if(changes, [&](const Change& change) { return --counts[key_of(change)] > 0; });
}

}  // namespace

Ledger::Ledger(const host::User& user, const std::string& project)
    : user_(user),
      project_(project),
      folder_(host::open_state(user, host::project_state(user, project))),
      lock_(host::lock_directory(folder_.get())) {}

const Store& Ledger::store() const { return store_ ? *store_ : store_.emplace(user_, project_); }

Editor Ledger::editor() const { return Editor(host::owner_of(user_, project_)); }

std::optional<Held> Ledger::load_held(const std::string& session) const {
  auto held = read_record<Held>(folder_.get(), "held/" + session + ".json");
  if (!held) return {};
  const host::Relocation relocate(user_, project_, held->roots);
  for (auto& change : held->changes) change.path = relocate(change.path);
  for (auto& root : held->roots) root = relocate(root);
  if (held->roots.empty()) held->roots = {project_};
  return held;
}

std::vector<Held> Ledger::held() const {
  std::map<std::string, Held> by_session;
  for (const auto& [name, type] : sys::list_directory(folder_.get(), "held")) {
    if (!name.ends_with(".json")) continue;
    if (auto held = load_held(name.substr(0, name.rfind('.'))))
      by_session[held->session] = std::move(*held);
  }
  for (const RunFolder& live : RunFolder::all(user_, project_)) {
    const Run& run = live.run();
    for (const Shadow& shadow : live.shadows()) {
      Change change{shadow.path, shadow.role, shadow.before, store().save(live.version_of(shadow)),
                    shadow.masking};
      if (change.after.same_as(change.before) || live.was_released(change)) continue;
      const Held none{run.session, run.command, undo::clock_now(), {}, run.roots};
      by_session.try_emplace(run.session, none).first->second.changes.push_back(std::move(change));
    }
  }
  std::vector<Held> all;
  for (auto& [session, held] : by_session) {
    drop_repeats(held.changes);
    all.push_back(std::move(held));
  }
  std::ranges::stable_sort(all, {}, &Held::time);
  return all;
}

void Ledger::hold(const Run& run, const std::vector<Change>& changes) const {
  if (changes.empty()) return;
  Held held = load_held(run.session).value_or(Held{run.session, run.command});
  held.time = undo::clock_now();
  held.roots = run.roots;
  for (const auto& change : changes) {
    store().sync(change.after);
    held.changes.push_back(change);
  }
  drop_repeats(held.changes);
  save(held);
}

void Ledger::release(const std::string& session, const std::vector<Change>& changes,
                     bool are_applied) const {
  for (const RunFolder& live : RunFolder::all(user_, project_)) {
    if (live.run().session == session) live.note_released(changes, are_applied);
  }
  auto held = load_held(session);
  if (!held) return;
  std::set<ChangeKey> released;
  for (const Change& change : changes) released.insert(key_of(change));
  std::erase_if(held->changes,
                [&](const Change& change) { return released.contains(key_of(change)); });
  save(*held);
}

void Ledger::save(const Held& held) const {
  const sys::Fd folder = sys::make_directories_at(folder_.get(), "held", 0700);
  const std::string name = held.session + ".json";
  if (held.changes.empty()) return sys::remove_tree(folder.get(), name);
  sys::replace_file(folder.get(), name, to_text(held));
  sys::check(::fsync(sys::open_at(folder.get(), name, O_RDONLY).get()), "save", name);
}

std::set<std::string> Ledger::list(const std::string& name) const {
  const sys::Strings lines = sys::split(sys::read_file_at(folder_.get(), name).value_or(""), '\n');
  return {lines.begin(), lines.end()};
}

void Ledger::save_list(const std::string& name, const std::set<std::string>& lines) const {
  if (lines.empty()) return sys::remove_tree(folder_.get(), name);
  sys::replace_file(folder_.get(), name, sys::join({lines.begin(), lines.end()}, "\n"));
}

}  // namespace jail::changes::guard
