#include "features/secret_files/search_tracked.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <map>
#include <optional>

#include "features/secret_files/search_cache.h"
#include "git/index.h"
#include "host/folder_identity.h"
#include "host/state.h"
#include "host/walk.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

constexpr uint64_t kTrackedFormat = 1;
constexpr const char* kTrackedEnding = ".tracked";
constexpr uint32_t kIntentToAdd = 0x2000;
/// The lock file. Each repository has two bytes of it: one is locked by whoever reads or writes its
/// notes, and the next is shared by the runs that can write it.
constexpr const char* kTrackedLocks = "lock";

/// Who has put a path into the index.
enum TrackedBy : size_t {
  kByUser,
  kByRuns,
  /// The user, but a run has removed it since. A run that switches branches may bring it back.
  kByUserRemoved,
};
/// For each TrackedBy, the sorted hashes of the paths.
using PathHashes = std::array<std::vector<uint64_t>, 3>;

/// The start of a repository's notes. The PathHashes follow.
struct TrackedHeader {
  uint64_t format = kTrackedFormat;
  uint64_t is_leased = 0;  ///< A run may have written the index since it was last read.
  uint64_t index_stamp = 0;
  std::array<uint64_t, 3> counts = {};
};

/// Sorts the index's paths. Those that are not in `earlier` are the user's if `is_by_user`.
PathHashes sort_paths(const host::Repository& repository, const PathHashes& earlier,
                      bool is_by_user) {
  PathHashes now;
  git::each_tracked(repository, [&](const git::IndexEntry& entry) {
    const uint64_t hash = stable_hash(entry.path);
    const auto was = [&](TrackedBy by) { return std::ranges::binary_search(earlier[by], hash); };
    const bool is_users = is_by_user ? !was(kByRuns) : was(kByUser) || was(kByUserRemoved);
    if ((entry.flags & kIntentToAdd) == 0) now[is_users ? kByUser : kByRuns].push_back(hash);
  });
  for (auto& hashes : now) std::ranges::sort(hashes);
  if (is_by_user) return now;
  for (const TrackedBy by : {kByUser, kByUserRemoved})
    std::ranges::set_difference(earlier[by], now[kByUser], std::back_inserter(now[kByUserRemoved]));
  std::ranges::sort(now[kByUserRemoved]);
  return now;
}

uint64_t index_stamp_of(const host::Repository& repository) {
  const auto info = sys::stat_at(AT_FDCWD, repository.git_dir + "/index");
  return info ? static_cast<uint64_t>(host::nanoseconds(info->st_ctim)) ^ (info->st_ino << 32) : 1;
}

/// A name that follows the folder when it is renamed.
std::string lasting_name(const std::string& folder) {
  const std::string identity = host::identity_of_folder(folder).value_or("");
  return identity.empty() ? host::project_state_name(folder) : identity;
}

std::string notes_name(const std::string& git_dir) {
  return lasting_name(git_dir) + kTrackedEnding;
}
std::string written_name(const std::string& folder) { return lasting_name(folder) + ".written"; }

bool was_ever_writable(int store, const std::string& work_tree) {
  for (std::string folder = work_tree; folder != "/"; folder = sys::parent_of(folder)) {
    if (sys::stat_at(store, written_name(folder))) return true;
  }
  return false;
}

/// Returns the type of a conflicting lock for F_OFD_GETLK.
short lock_byte(int locks, const std::string& name, off_t which, int command, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_start = static_cast<off_t>(stable_hash(name) >> 34) * 2 + which;
  lock.l_len = 1;
  sys::check(sys::retry([&] { return ::fcntl(locks, command, &lock); }), "lock", name);
  return lock.l_type;
}

/// One repository's notes, locked for as long as this exists.
class TrackedNotes {
 public:
  TrackedNotes(int store, int locks, std::string name, int flags)
      : locks_(locks), name_(std::move(name)) {
    lock_byte(locks_, name_, 0, F_OFD_SETLKW, F_WRLCK);
    file_ = flags == O_CREAT ? sys::open_at(store, name_, O_RDWR | O_CREAT, 0600)
                             : sys::try_open(store, name_, O_RDWR);
    std::array<char, sizeof header_> bytes{};
    const ssize_t size = file_ ? ::pread(file_.get(), bytes.data(), bytes.size(), 0) : 0;
    if (size > 0) header_ = std::bit_cast<TrackedHeader>(bytes);
    exists_ = size != 0;
    if (exists_ && (size != sizeof header_ || header_.format != kTrackedFormat))
      header_ = {.is_leased = 1};
  }
  ~TrackedNotes() {
    try {
      lock_byte(locks_, name_, 0, F_OFD_SETLK, F_UNLCK);
    } catch (const sys::Error&) {
      return;  // Closing the file of locks frees it too.
    }
  }
  TrackedNotes(const TrackedNotes&) = delete;
  TrackedNotes& operator=(const TrackedNotes&) = delete;

  bool exists() const { return exists_; }
  bool is_leased() const { return header_.is_leased != 0; }
  void set_leased(bool is_leased) {
    header_.is_leased = is_leased ? 1 : 0;
    write_at(0, &header_, sizeof header_);
  }

  /// Today's paths, without storing them.
  PathHashes current(const host::Repository& repository) const {
    return index_stamp_of(repository) == header_.index_stamp
               ? load()
               : sort_paths(repository, load(), !is_leased());
  }

  /// Notes the paths that are new in the index as the user's, or as a run's. set_leased() must
  /// follow.
  void catch_up(const host::Repository& repository, bool is_by_user) {
    const uint64_t stamp = index_stamp_of(repository);
    if (stamp == header_.index_stamp) return;
    const PathHashes now = sort_paths(repository, load(), is_by_user);
    // The header is cleared first, so that after a crash no path counts as the user's.
    header_ = {};
    set_leased(true);
    size_t offset = sizeof header_;
    for (size_t by = 0; by < now.size(); ++by) {
      write_at(offset, now[by].data(), now[by].size() * sizeof(uint64_t));
      offset += now[by].size() * sizeof(uint64_t);
      header_.counts[by] = now[by].size();
    }
    header_.index_stamp = stamp;
  }

 private:
  PathHashes load() const {
    PathHashes stored;
    const auto size = static_cast<uint64_t>(sys::stat_of(file_.get()).st_size);
    off_t at = sizeof header_;
    for (size_t by = 0; by < stored.size(); ++by) {
      stored[by].resize(std::min(header_.counts[by], size / sizeof(uint64_t)));
      at += sys::check(
          ::pread(file_.get(), stored[by].data(), stored[by].size() * sizeof(uint64_t), at), "read",
          name_);
    }
    return stored;
  }

  void write_at(size_t offset, const void* data, size_t size) {
    sys::check(::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET), "write", name_);
    sys::write_all(file_.get(), {static_cast<const char*>(data), size}, name_);
  }

  int locks_;
  std::string name_;
  sys::Fd file_;
  TrackedHeader header_;
  bool exists_ = false;
};

/// Lets a run start on a full disk, where it is needed to make room.
void unless_store_is_full(const auto& write) try { write(); } catch (const sys::Error& error) {
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
}

}  // namespace

std::string search_store(const host::User& user) {
  return sys::join_path(sys::resolve(user.state).real, "search");
}

void make_search_store(const host::User& user) {
  const std::string store = search_store(user);
  if (!sys::stat_at(AT_FDCWD, store)) unless_store_is_full([&] { host::open_state(user, store); });
}

std::vector<uint64_t> tracked_by_user(const host::User& user, const std::string& work_tree) {
  const auto repository = host::repository_of(work_tree);
  if (!repository) return {};
  const sys::Fd store = sys::try_open(AT_FDCWD, search_store(user), O_PATH | O_DIRECTORY);
  // Without this file, no run has been able to write anything yet.
  if (const sys::Fd locks = store ? sys::try_open(store.get(), kTrackedLocks, O_RDWR) : sys::Fd()) {
    const TrackedNotes notes(store.get(), locks.get(), notes_name(repository->git_dir), 0);
    if (notes.exists()) return std::move(notes.current(*repository)[kByUser]);
    if (was_ever_writable(store.get(), work_tree)) return {};
  }
  return std::move(sort_paths(*repository, {}, /*is_by_user=*/true)[kByUser]);
}

std::set<std::string> tracked_among(const host::User& user, const std::string& top,
                                    const sys::Strings& paths, const std::set<std::string>& known) {
  const auto entries = git::tracked_at(top, paths);
  std::map<std::string, std::vector<uint64_t>> by_work_tree;
  const auto is_users = [&](const std::string& path, const git::IndexEntry& entry) {
    const auto [hashes, is_new] =
        by_work_tree.try_emplace(path.substr(0, path.size() - entry.path.size() - 1));
    if (is_new) hashes->second = tracked_by_user(user, hashes->first);
    return std::ranges::binary_search(hashes->second, stable_hash(entry.path));
  };
  // If the index has the file's exact content, the command can read it from git anyway.
  const auto has_same_content = [&](const std::string& path, const git::IndexEntry& entry) {
    const auto content = sys::read_file_at(AT_FDCWD, path);
    return content && git::object_id("blob", *content, entry.id.size()) == entry.id;
  };
  std::set<std::string> tracked;
  for (const auto& [path, entry] : entries) {
    if ((!known.contains(path) && is_users(path, entry)) || has_same_content(path, entry))
      tracked.insert(path);
  }
  return tracked;
}

IndexLease::IndexLease(const host::User& user, const sys::Strings& roots,
                       const sys::Strings& work_trees) {
  if (roots.empty()) return;
  unless_store_is_full([&] {
    store_ = host::open_state(user, search_store(user));
    locks_ = sys::open_at(store_.get(), kTrackedLocks, O_RDWR | O_CREAT, 0600);
    bool has_new = false;
    for (const auto& work_tree : work_trees) {
      const auto repository = host::repository_of(work_tree);
      if (!repository) continue;
      const std::string name = notes_name(repository->git_dir);
      TrackedNotes notes(store_.get(), locks_.get(), name, O_CREAT);
      lock_byte(locks_.get(), name, 1, F_OFD_SETLK, F_RDLCK);
      notes.catch_up(*repository, notes.exists() ? !notes.is_leased()
                                                 : !was_ever_writable(store_.get(), work_tree));
      notes.set_leased(true);
      has_new |= !notes.exists();
      repositories_.push_back({repository->git_dir, repository->common_dir, name});
    }
    for (const auto& root : roots)
      sys::open_at(store_.get(), written_name(root), O_RDONLY | O_CREAT, 0600);
    // Without its notes, a repository that a run could write has no path that counts as the user's.
    if (has_new) remove_unused(store_.get(), kTrackedEnding);
  });
}

void IndexLease::finish() {
  unless_store_is_full([&] {
    for (const auto& [git_dir, common_dir, name] : std::exchange(repositories_, {})) {
      // A repository that has been moved stays leased, as its index cannot be read here.
      if (notes_name(git_dir) != name) continue;
      TrackedNotes notes(store_.get(), locks_.get(), name, O_CREAT);
      notes.catch_up({git_dir, common_dir}, /*is_by_user=*/false);
      notes.set_leased(lock_byte(locks_.get(), name, 1, F_OFD_GETLK, F_WRLCK) != F_UNLCK);
      lock_byte(locks_.get(), name, 1, F_OFD_SETLK, F_UNLCK);
    }
  });
}

void note_applied_index(const host::User& user, const std::string& git_dir) {
  const sys::Fd store = sys::try_open(AT_FDCWD, search_store(user), O_PATH | O_DIRECTORY);
  const sys::Fd locks = store ? sys::try_open(store.get(), kTrackedLocks, O_RDWR) : sys::Fd();
  if (!locks) return;
  TrackedNotes notes(store.get(), locks.get(), notes_name(git_dir), 0);
  if (notes.exists()) notes.set_leased(true);
}

}  // namespace jail::secret_files
