#include "features/changes/undo/archive.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>

#include "host/state.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

constexpr size_t kMaxLabelSize = 16384;

struct Cache {
  static constexpr const char* kKind = "cache";

  std::string boot;  ///< Objects are not synced, so after a restart some may be gone.
  int64_t time = 0;
  Item tree;

  void fields(auto& codec) { codec(boot, time, tree); }
};

}  // namespace

void Launch::relocate(const host::Relocation& today) {
  // Every third word is a value, behind one letter for its type: see plan::save_request().
  for (size_t at = 2; at < options.size(); at += 3) {
    if (!options[at].empty()) options[at] = options[at][0] + today(options[at].substr(1));
  }
}

void relocate_changes(Changes& changes, const host::Relocation& today) {
  for (Change& change : changes) {
    for (std::string* path : {&change.path, &change.before.source, &change.after.source})
      *path = today(*path);
  }
  sort_by_path(changes);
}

void Record::relocate(const host::Relocation& today) {
  launch.relocate(today);
  relocate_changes(changes, today);
  for (GitChange& change : git) change.git_dir = today(change.git_dir);
  if (is_from_scans) return;
  for (auto& folder : rules.skip) folder = today(folder);
}

sys::Strings roots_of(const host::Project& project) {
  if (project.root.real.empty()) return {};
  sys::Strings roots = {project.root.real};
  if (project.repository && !sys::is_within(project.repository->common_dir, roots[0]))
    roots.push_back(project.repository->common_dir);
  return roots;
}

Archive::Archive(const host::User& user, host::Project project)
    : Archive(user, host::project_state(user, project.root.real),
              std::make_shared<SharedStore>(SharedStore::of_project(user, project.root.real))) {
  owner_ = host::owner_of(user, project.root.real);
  project_ = std::move(project);
}

Archive::Archive(const host::User& user, const std::string& state)
    : Archive(user, state, std::make_shared<SharedStore>(user, state)) {}

Archive::Archive(const host::User& user, std::string state,
                 std::shared_ptr<const SharedStore> store)
    : user_(user),
      path_(std::move(state)),
      folder_(host::open_state(user, path_)),
      store_(std::move(store)),
      owner_(user.account.ids) {}

std::vector<Archive> Archive::sharers() const {
  std::vector<Archive> others;
  for (const auto& state : store_->sharers()) {
    if (state != path_) others.push_back({user_, state, store_});
  }
  return others;
}

Scan Archive::scan(const std::string& root, const ScanRules& rules, const Progress& progress,
                   const Item* previous) const {
  const std::string name =
      sys::join_path(kCaches, sys::sha256_hex(root + '\0' + sys::join(rules.skip, "/")));
  const std::string boot = sys::read_file("/proc/sys/kernel/random/boot_id").value_or("");
  Cache cache;
  try {
    cache = load<Cache>(name).value_or(cache);
  } catch (const sys::Error&) {
    cache = {};
  }
  Scan result = undo::scan(
      objects(), root,
      {previous != nullptr ? *previous : cache.tree, cache.boot != boot, previous != nullptr},
      rules, progress);
  cache = {boot, clock_now(), result.root};
  save(name, cache);
  ::malloc_trim(0);  // A supervisor lives for hours after this.
  return result;
}

std::vector<Item> Archive::cached_trees(int64_t unless_older_than) const {
  std::vector<Item> trees;
  for (const auto& entry : sys::list_directory(folder_.get(), kCaches)) {
    const std::string name = sys::join_path(kCaches, entry.name);
    try {
      const Cache cache = load<Cache>(name).value_or(Cache());
      cache.time < unless_older_than ? remove(name) : trees.push_back(cache.tree);
    } catch (const sys::Error&) {
      remove(name);
    }
  }
  return trees;
}

std::optional<std::string> Archive::read(const std::string& name, size_t most) const {
  const sys::Fd file = sys::try_open(folder_.get(), name, O_RDONLY);
  if (!file && errno != ENOENT) sys::throw_errno("open", sys::join_path(path_, name));
  if (!file) return {};
  if (most == SIZE_MAX) return sys::read_all(file.get(), name, most);
  std::string start(most, '\0');
  start.resize(sys::check(::read(file.get(), start.data(), most), "read", name));
  return start;
}

std::optional<Label> Archive::load_label(const char* kind, const std::string& name) const {
  const auto bytes = read(name, kMaxLabelSize);
  std::optional<Label> label;
  // An empty file is what a power cut leaves.
  if (bytes && !bytes->empty()) Decoder(kind, *bytes, sys::join_path(path_, name))(label.emplace());
  return label;
}

void Archive::write(const std::string& name, const char* kind,
                    const std::function<void(Encoder&)>& encode, bool durably) const {
  const sys::Fd parent = sys::make_directories_at(folder_.get(), sys::parent_of(name), 0700);
  const std::string temporary = ".jail-" + sys::random_hex(8);
  const sys::Fd file = sys::open_at(parent.get(), temporary, O_WRONLY | O_CREAT | O_EXCL, 0600);
  try {
    Encoder encoder(kind, file.get());
    encode(encoder);
    encoder.flush();
    sys::check(
        ::renameat(parent.get(), temporary.c_str(), parent.get(), sys::name_of(name).c_str()),
        "replace", name);
  } catch (const sys::Error&) {
    ::unlinkat(parent.get(), temporary.c_str(), 0);
    throw;
  }
  // One call covers the objects too, however many there are.
  if (durably) store_->sync();
}

void Archive::remove(const std::string& name) const {
  if (const sys::Fd parent = sys::try_open(folder_.get(), sys::parent_of(name), O_PATH))
    sys::remove_tree(parent.get(), sys::name_of(name));
}

std::vector<Label> Archive::records() const {
  std::vector<Label> labels;
  for (const auto& entry : sys::list_directory(folder_.get(), record_file("."))) {
    if (entry.name.starts_with('.')) continue;
    if (auto label = load_label(Record::kKind, record_file(entry.name)))
      labels.push_back(std::move(*label));
  }
  std::sort(labels.begin(), labels.end(),
            [](const Label& a, const Label& b) { return a.latest() < b.latest(); });
  return labels;
}

int64_t Archive::next_time(int64_t now) const {
  for (const auto& entry : sys::list_directory(folder_.get(), record_file("."))) {
    try {
      if (const auto label = load_label(Record::kKind, record_file(entry.name)))
        now = std::max(now, label->latest() + 1);
    } catch (const sys::Error&) {
      continue;  // A damaged record must not keep a new one from being saved.
    }
  }
  return now;
}

host::Relocation Archive::relocation_of(const std::string& session) const {
  Record record;
  if (const auto bytes = read(record_file(session), SIZE_MAX))
    Decoder(Record::kKind, *bytes, sys::join_path(path_, record_file(session)))(record);
  return {user_, project_.root.real, record.roots};
}

sys::Fd Archive::lock(const std::string& name, bool wait) const {
  const sys::Fd parent = sys::make_directories_at(folder_.get(), sys::parent_of(name), 0700);
  sys::Fd file = sys::open_at(parent.get(), sys::name_of(name), O_RDONLY | O_CREAT, 0600);
  if (sys::retry([&] { return ::flock(file.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB); }) != 0) {
    if (errno != EWOULDBLOCK) sys::throw_errno("lock", name);
    file.reset();
  }
  return file;
}

}  // namespace jail::changes::undo
