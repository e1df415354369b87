#include "features/changes/draft/retention.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "features/changes/draft/bases.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/undo/tree.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

constexpr int64_t kSecond = 1000000000;
constexpr int64_t kDay = 86400 * kSecond;
constexpr const char* kTallyFile = "snapshots/tally";

struct Tally {
  static constexpr const char* kKind = "tally";

  int64_t pruned = 0;
  uint64_t added = 0;
  /// When the project last had a run, or 0 once it counts as abandoned. The two limits below are
  /// that run's settings.
  int64_t used = 0;
  int64_t max_age = 0;
  uint64_t max_size = 0;

  void fields(auto& codec) { codec(pruned, added, used, max_age, max_size); }
};

/// The stored objects that something still refers to, and their total size: the mark phase of mark
/// and sweep.
class ReachableObjects {
 public:
  explicit ReachableObjects(const undo::Objects& objects) : objects_(objects) {}

  void add_tree(const Item& top) {
    try {
      undo::visit_tree(objects_, top, [&](const Item& item) { return add(item); });
    } catch (const sys::Error& error) {
      // If a folder's listing is lost or damaged, the objects that it named cannot be reached
      // anyway.
      if (error.code() != ENOENT && error.code() != EBADMSG) throw;
    }
  }

  void add(const Changes& changes) {
    for (const auto& change : changes) {
      for (const Item* item : {&change.before, &change.after}) {
        if (item->is_file()) add(*item);
      }
    }
  }

  /// What add() would add to the size.
  uint64_t cost_of(const Changes& changes) const {
    uint64_t cost = 0;
    for (const auto& change : changes) {
      for (const Item* item : {&change.before, &change.after})
        cost += item->is_file() && !has(item->id) && objects_.has(item->id, item->size) ? item->size
                                                                                        : 0;
    }
    return cost;
  }

  bool has(const std::string& id) const { return ids_.contains(id); }
  void add_id(std::string id) { ids_.insert(std::move(id)); }
  /// The size of what has been added since reset_size().
  uint64_t size() const { return size_; }
  void reset_size() { size_ = 0; }

 private:
  bool add(const Item& item) {
    const bool is_new =
        (item.is_file() || item.is_folder()) && !item.id.empty() && ids_.insert(item.id).second;
    if (is_new && item.is_file()) size_ += item.size;
    return is_new;
  }

  const undo::Objects& objects_;
  std::unordered_set<std::string> ids_;
  uint64_t size_ = 0;
};

void mark_what_stays(const Archive& archive, int64_t oldest, ReachableObjects& reachable) {
  for (const Item& tree : archive.cached_trees(oldest)) reachable.add_tree(tree);
  for (const auto& label : Draft::list(archive)) {
    const State state = archive.load<State>(Draft::file_of(label.name)).value();
    reachable.add(state.known);
    reachable.add(state.unapplied);
    // Those of a run that was killed are not in the state yet.
    const std::string folder = sys::parent_of(archive.path() + "/" + Draft::file_of(label.name));
    BaseReader bases({folder, state.roots});
    for (const auto& [key, base] : bases.all()) reachable.add_id(base.item.id);
  }
  for (const auto& label : NamedSnapshot::list(archive)) {
    const NamedSnapshot snapshot =
        archive.load<NamedSnapshot>(NamedSnapshot::file_of(label.name)).value();
    for (const Item& tree : snapshot.trees) reachable.add_tree(tree);
    reachable.add_tree(snapshot.home);
    reachable.add(snapshot.drafted);
  }
}

/// Marks every word of the guard's JSON record `file` that has the form of an object's name.
void mark_names_in(const Archive& archive, const std::string& file, ReachableObjects& reachable) {
  constexpr size_t kDigits = 64;
  const std::string text =
      sys::read_all(sys::open_at(archive.folder(), file, O_RDONLY).get(), file, SIZE_MAX);
  for (auto& word : sys::split(text, '"')) {
    if (word.size() == kDigits || word.starts_with("large-")) reachable.add_id(std::move(word));
  }
}

/// Held changes, and what it takes to settle the runs that were killed.
void mark_guarded(const Archive& archive, ReachableObjects& reachable) {
  sys::Strings folders = {".", "held"};
  for (const auto& run : sys::list_directory(archive.folder(), "runs"))
    folders.push_back("runs/" + run.name);
  for (const auto& folder : folders) {
    for (const auto& [name, type] : sys::list_directory(archive.folder(), folder)) {
      if (type == DT_REG && name.ends_with(".json"))
        mark_names_in(archive, sys::join_path(folder, name), reachable);
    }
  }
}

/// A run locks its folder. What it has saved may not be in any record yet.
bool has_live_run(const Archive& archive) {
  return std::ranges::any_of(sys::list_directory(archive.folder(), "runs"), [&](const auto& run) {
    const sys::Fd folder = sys::try_open(archive.folder(), "runs/" + run.name, O_RDONLY);
    return folder && ::flock(folder.get(), LOCK_SH | LOCK_NB) != 0;
  });
}

/// If the tally is missing, the time to the next pruning counts from now. If it is damaged, pruning
/// is due.
Tally load_tally(const Archive& archive) try {
  return archive.load<Tally>(kTallyFile).value_or(Tally{undo::clock_now()});
} catch (const sys::Error&) {
  return {};
}

/// Drops the records beyond the project's own limits, and marks what stays.
void thin_out(const Archive& archive, ReachableObjects& reachable) {
  const Tally tally = load_tally(archive);
  const int64_t now = undo::clock_now();
  const int64_t oldest = tally.max_age == 0 ? 0 : now - tally.max_age;
  reachable.reset_size();
  mark_guarded(archive, reachable);
  const bool is_abandoned = tally.used == 0;
  mark_what_stays(archive, is_abandoned ? oldest : std::min(oldest, now - kDay), reachable);

  const auto labels = archive.records();
  bool is_full = false;
  bool is_first = true;
  for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
    const std::string file = Archive::record_file(label->session);
    const auto record = archive.load<undo::Record>(file).value();
    const bool stays = label->ended == 0 || std::exchange(is_first, false);
    is_full |= !stays && tally.max_size != 0 &&
               reachable.size() + reachable.cost_of(record.changes) > tally.max_size;
    if (!stays && (is_full || label->ended < oldest)) {
      archive.remove(file);
      continue;
    }
    for (const Item& tree : record.trees) reachable.add_tree(tree);
    reachable.add(record.changes);
  }
  for (const char* unused_state : {"snapshots/trash", "snapshots/drafting"})
    archive.remove(unused_state);
}

/// Prunes every project that shares the archive's store, and then the store. Returns false if
/// another process uses it.
bool prune(const Archive& archive) {
  if (!archive.store().try_to_be_alone()) return false;
  const std::vector<Archive> others = archive.sharers();
  if (has_live_run(archive) || std::ranges::any_of(others, has_live_run)) return false;
  ReachableObjects reachable(archive.objects());
  thin_out(archive, reachable);
  for (const Archive& other : others) thin_out(other, reachable);
  archive.objects().sweep([&](const std::string& id) { return reachable.has(id); });
  Tally tally = load_tally(archive);
  tally.pruned = undo::clock_now();
  tally.added = 0;
  archive.save(kTallyFile, tally);
  return true;
}

/// Prunes, once each, the projects that have had no run for as long as they keep records.
void prune_abandoned(const Archive& own) {
  constexpr int kMaxAtOnce = 3;  // The user is waiting for the shell's prompt.
  const std::string projects = sys::parent_of(own.path());
  const sys::Strings sharers = own.store().sharers();
  int count = 0;
  for (const auto& entry : sys::list_directory(AT_FDCWD, projects)) {
    const std::string state = sys::join_path(projects, entry.name);
    if (state == own.path() || !sys::stat_at(AT_FDCWD, sys::join_path(state, kTallyFile))) continue;
    try {
      const Archive archive(own.user(), state);
      Tally tally = load_tally(archive);
      if (tally.used == 0 || tally.max_age == 0 || undo::clock_now() - tally.used <= tally.max_age)
        continue;
      // A work tree that shares its store with `own` is pruned along with that.
      const bool is_sharer = sys::contains(sharers, state);
      if (!is_sharer && !archive.store().try_to_be_alone()) continue;
      tally.used = 0;
      archive.save(kTallyFile, tally);
      if (!is_sharer && prune(archive) && ++count == kMaxAtOnce) return;
    } catch (const sys::Error&) {
      continue;  // The next `jail` command in that project reports the error.
    }
  }
}

}  // namespace

void prune_if_due(const Archive& archive, const Snapshots& settings, uint64_t added) {
  Tally tally = load_tally(archive);
  tally.added += added;
  tally.used = undo::clock_now();
  tally.max_age = static_cast<int64_t>(settings.max_age_ms.value) * (kSecond / 1000);
  tally.max_size = settings.max_size.value;
  archive.save(kTallyFile, tally);
  const int64_t period = tally.max_age == 0 ? kDay : std::min(tally.max_age, kDay);
  if (tally.used - tally.pruned <= period &&
      (tally.max_size == 0 || tally.added <= tally.max_size / 8))
    return;
  // Prune the other projects first: a process that holds one archive exclusively must not wait for
  // another.
  prune_abandoned(archive);
  prune(archive);
}

void prune_now(const Archive& archive) {
  try {
    prune(archive);
  } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): the next run's pruning reports it.
  }
  archive.store().share();
}

bool has_idle_records(const std::string& state) {
  const auto has = [&](const std::string& folder) {
    return !sys::list_directory(AT_FDCWD, sys::join_path(state, folder)).empty();
  };
  return (has(Archive::record_file(".")) || has(Archive::kCaches)) && !has(Archive::live_file("."));
}

bool drop_records(const host::User& user, const std::string& state) {
  const Archive archive(user, state);
  if (!archive.store().try_to_be_alone() || !has_idle_records(state)) return false;
  archive.remove(sys::parent_of(Archive::record_file("*")));
  archive.remove(Archive::kCaches);
  return prune(archive);
}

}  // namespace jail::changes::draft
