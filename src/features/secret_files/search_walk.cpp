#include "features/secret_files/search_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <set>

#include "features/secret_files/search_cache.h"
#include "features/secret_files/search_tracked.h"
#include "host/state.h"
#include "sys/append.h"
#include "sys/faults.h"
#include "sys/parallel.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

constexpr size_t kFoldersPerBatch = 4096;
constexpr size_t kFoldersPerStep = 8;
/// A mask needs a path that the kernel accepts, also with a file's name and the jail's root added.
constexpr size_t kMaxFolderPathBytes = PATH_MAX - 2 * NAME_MAX;

/// A listing is a series of entries: one of these, a name and a NUL, and for a file whose content
/// decides, the stamp that it had then. It leaves out whatever cannot matter.
enum class Listed : char {
  folder = 'd',
  dot_git = 'g',
  marker = 'm',
  link = 'l',
  tracked_file = 't',
  secret_name = 'n',
  harmless_file = 'f',
  secret_file = 's',
};

struct ListedEntry {
  Listed kind;
  std::string_view name;  ///< A NUL follows it.
  uint64_t stamp = 0;
};

bool has_stamp(Listed kind) { return kind == Listed::harmless_file || kind == Listed::secret_file; }

/// Takes the first entry off `listing`. Empty at its end, or where it is damaged.
std::optional<ListedEntry> take_entry(std::string_view& listing) {
  const size_t end = listing.find('\0');
  if (end == std::string_view::npos || end < 2) return {};
  ListedEntry entry{static_cast<Listed>(listing[0]), listing.substr(1, end - 1)};
  const size_t size = end + 1 + (has_stamp(entry.kind) ? sizeof entry.stamp : 0);
  if (size > listing.size()) return {};
  std::memcpy(&entry.stamp, listing.data() + end + 1, size - end - 1);
  listing.remove_prefix(size);
  return entry;
}

void put_entry(std::string& listing, const ListedEntry& entry) {
  listing.append(1, static_cast<char>(entry.kind)).append(entry.name).append(1, '\0');
  if (has_stamp(entry.kind))
    listing.append(reinterpret_cast<const char*>(&entry.stamp), sizeof entry.stamp);
}

enum class Filesystem {
  reliable,    ///< Every change gives a new ctime at once.
  unreliable,  ///< Network and FUSE filesystems may report an old ctime, or none of their own.
  kernel,      ///< It has no files of the user's, and reading one may block.
};

Filesystem filesystem_of(int folder) {
  struct statfs info {};
  if (::fstatfs(folder, &info) != 0) return Filesystem::unreliable;
  switch (static_cast<uint32_t>(info.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case F2FS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case 0x2fc12fc1:  // ZFS
    case 0xca451a4e:  // bcachefs
      return Filesystem::reliable;
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case DEBUGFS_MAGIC:
    case TRACEFS_MAGIC:
      return Filesystem::kernel;
    default:
      return Filesystem::unreliable;
  }
}

/// Calls `visit` with each name and DT_ type. It keeps none, as a folder may have millions. False
/// if the listing is incomplete.
bool each_name(int folder, const auto& visit) {
  alignas(dirent64) std::array<char, 32768> buffer;
  ssize_t size = 0;
  while ((size = ::getdents64(folder, buffer.data(), buffer.size())) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* record = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += record->d_reclen;
      const std::string_view name = record->d_name;
      if (name == "." || name == "..") continue;
      struct stat info {};
      if (record->d_type != DT_UNKNOWN) {
        visit(name, record->d_type);
      } else if (::fstatat(folder, record->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0) {
        visit(name, static_cast<unsigned char>(IFTODT(info.st_mode)));
      }
    }
  }
  return size == 0 || errno == ENOENT;
}

/// What one thread has learnt from a few folders.
struct Harvest : Walked {
  sys::Strings folders;
  /// A folder that has a marker, and the folders in it.
  std::vector<std::pair<std::string, sys::Strings>> marked;
};

class Walker {
 public:
  Walker(const plan::PartialPlan& plan, const Root& root, const std::vector<Root>& roots, int store)
      : plan_(plan),
        root_(root),
        top_(sys::try_open(AT_FDCWD, root.path, O_PATH | O_DIRECTORY)),
        skip_(plan, root),
        cache_(store, host::project_state_name(root.path), Classifier::fingerprint(plan.policy)) {
    for (const Root& other : roots) {
      if (sys::is_within(other.path, root.path)) elsewhere_.insert(other.path);
    }
    elsewhere_.insert(sys::resolve(plan.user.state).real);
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    started_ = host::nanoseconds(now);
  }

  Walked run() {
    for (pending_ = {root_.path}; !pending_.empty();) {
      while (!pending_.empty()) visit_batch();
      settle_caches();
      if (pending_.empty()) follow_links_into_skipped();
    }
    cache_.save();
    return std::move(out_);
  }

 private:
  /// A folder that is being looked at.
  struct Visit {
    const std::string& path;
    Harvest& harvest;
    sys::Fd folder = {};
    bool is_reliable = true;
    size_t work = 0;
  };

  /// Takes the folders that were found last, which keeps the list of pending ones short.
  void visit_batch() {
    const size_t first = pending_.size() - std::min(pending_.size(), kFoldersPerBatch);
    std::vector<Harvest> harvests((pending_.size() - first + kFoldersPerStep - 1) /
                                  kFoldersPerStep);
    sys::for_each_index(harvests.size(), [&](size_t step) {
      const size_t begin = first + step * kFoldersPerStep;
      for (size_t i = begin; i < std::min(begin + kFoldersPerStep, pending_.size()); ++i)
        visit_folder({pending_[i], harvests[step]});
      cache_.release_memory();
    });
    pending_.resize(first);
    for (Harvest& harvest : harvests) {
      sys::append(out_.suspects, harvest.suspects);
      sys::append(out_.unsearchable, harvest.unsearchable);
      sys::append(out_.work_trees, harvest.work_trees);
      sys::append(out_.links, harvest.links);
      for (auto& folder : harvest.folders) consider(std::move(folder));
      for (auto& [folder, inner] : harvest.marked) maybe_caches_[folder] = std::move(inner);
    }
  }

  void consider(std::string folder) {
    if (elsewhere_.contains(folder)) return;
    if (skip_.is_listed(folder)) {
      out_.skipped.push_back(std::move(folder));
    } else if (folder.ends_with(host::kPackagesFolder) && !host::lies_among_packages(folder)) {
      maybe_packages_.push_back(std::move(folder));
    } else {
      pending_.push_back(std::move(folder));
    }
  }

  void settle_caches() {
    const sys::Strings packages = std::exchange(maybe_packages_, {});
    sys::Strings folders = packages;
    for (const auto& marked : maybe_caches_) folders.push_back(marked.first);
    sys::Strings caches = skip_.caches_among(folders);
    std::ranges::sort(caches);
    for (const auto& folder : packages) {
      if (!std::ranges::binary_search(caches, folder)) pending_.push_back(folder);
    }
    for (auto& [folder, inner] : std::exchange(maybe_caches_, {})) {
      if (std::ranges::binary_search(caches, folder)) continue;
      for (auto& one : inner) consider(std::move(one));
    }
    sys::append(out_.skipped, caches);
    if (pending_.empty() && !maybe_packages_.empty()) settle_caches();
  }

  /// A command could replace a folder with a link into a cache, for the user to save a secret in.
  void follow_links_into_skipped() {
    if (out_.skipped.empty()) return;
    while (followed_links_ < out_.links.size()) {
      const std::string& link = out_.links[followed_links_++];
      struct stat info {};
      if (::stat(link.c_str(), &info) != 0 || !S_ISDIR(info.st_mode)) continue;
      const std::string target = sys::resolve(link).real;
      const auto holds_it = [&](const std::string& folder) {
        return target != folder && sys::is_within(target, folder);
      };
      if (std::ranges::any_of(out_.skipped, holds_it) && elsewhere_.insert(target).second)
        pending_.push_back(target);
    }
  }

  const char* from_top(const std::string& path) const {
    return path.c_str() + std::min(path.size(), root_.path.size() + 1);
  }

  /// Stands for one version of a file or folder. It is 0 for one that has just been changed, since
  /// another change within the same tick of the kernel's clock would leave its ctime as it is.
  uint64_t stamp_of(const struct stat& info, std::string_view name = "") const {
    const int64_t changed = host::nanoseconds(info.st_ctim);
    const int64_t tick = info.st_ctim.tv_nsec == 0 ? 2'000'000'000 : 50'000'000;
    if (changed + tick > started_) return 0;
    return static_cast<uint64_t>(changed) ^
           stable_hash(name, (info.st_ino * 0x9e3779b97f4a7c15) + info.st_dev);
  }

  void visit_folder(Visit visit) {
    struct stat info {};
    if (::fstatat(top_.get(), from_top(visit.path), &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) !=
        0)
      return fail_to_search(visit, nullptr);
    if (!S_ISDIR(info.st_mode)) return;
    const bool is_closed = uid_ != 0 && (info.st_mode & S_IXUSR) == 0;
    if (is_closed || visit.path.size() > kMaxFolderPathBytes) {
      errno = is_closed ? EACCES : ENAMETOOLONG;
      return fail_to_search(visit, &info);
    }

    const uint64_t key = stable_hash(from_top(visit.path));
    const ListingCache::Slot* slot = cache_.find(key);
    const std::string_view old = slot != nullptr ? cache_.listing(*slot) : "";
    const uint64_t stamp = stamp_of(info);
    if (slot != nullptr && stamp != 0 && slot->stamp == stamp && is_current(visit.path, old)) {
      cache_.keep(*slot);
      return reap(visit, old);
    }
    std::string listing;
    if (!list(visit, info, old, listing)) return fail_to_search(visit, &info);
    if (visit.is_reliable) cache_.add(key, stamp, listing, visit.work + 1);
    reap(visit, listing);
  }

  /// For the current errno.
  void fail_to_search(const Visit& visit, const struct stat* info) const {
    const int error = errno;
    sys::throw_if_fault("search", visit.path);
    if (error == ENOENT || error == ENOTDIR || error == ELOOP) return;
    // The owner can give itself the right to enter.
    if (error == EACCES && (info == nullptr || info->st_uid != uid_) &&
        !sys::can_access(visit.path, X_OK))
      return;
    visit.harvest.unsearchable.push_back(visit.path);
  }

  /// True if `listing` is whole, and each of its verdicts is for today's version of the file.
  bool is_current(const std::string& folder, std::string_view listing) {
    std::string path = from_top(folder);
    if (!path.empty()) path += '/';
    const size_t size = path.size();
    while (const auto entry = take_entry(listing)) {
      if (entry->kind == Listed::tracked_file && !is_tracked(folder, entry->name)) return false;
      if (!has_stamp(entry->kind)) continue;
      path.resize(size);
      path += entry->name;
      struct stat info {};
      if (entry->stamp == 0 ||
          ::fstatat(top_.get(), path.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0 ||
          stamp_of(info, entry->name) != entry->stamp)
        return false;
    }
    return listing.empty();
  }

  bool list(Visit& visit, const struct stat& info, std::string_view old, std::string& listing) {
    visit.folder = sys::try_open(top_.get(), from_top(visit.path), O_RDONLY | O_DIRECTORY);
    if (!visit.folder) return false;
    const Filesystem filesystem = filesystem_at(visit.folder.get(), info.st_dev);
    visit.is_reliable = filesystem == Filesystem::reliable;
    if (filesystem == Filesystem::kernel) return true;

    std::vector<uint64_t> harmless;
    while (const auto entry = take_entry(old)) {
      if (entry->kind == Listed::harmless_file && entry->stamp != 0)
        harmless.push_back(entry->stamp);
    }
    std::ranges::sort(harmless);
    if (!harmless.empty()) cache_.release_memory();
    // Only the part that is used takes memory, while growing would take twice that.
    listing.reserve(std::min<size_t>(info.st_size, size_t{64} << 20));
    std::string name;
    return each_name(visit.folder.get(), [&](std::string_view listed, unsigned char type) {
      name = listed;
      if (name == host::kCacheTag || name == host::kVenvMarker)
        put_entry(listing, {Listed::marker, name});
      if (name == ".git") {
        put_entry(listing, {Listed::dot_git, name});
      } else if (type == DT_DIR) {
        put_entry(listing, {Listed::folder, name});
      } else if (type == DT_LNK) {
        put_entry(listing, {Listed::link, name});
        if (classifier().judge_name(visit.path, name) > Classifier::Name::bare)
          put_entry(listing, {Listed::secret_name, name});
      } else if (type == DT_REG) {
        if (const auto entry = judge_file(visit, name, harmless)) put_entry(listing, *entry);
      }
    });
  }

  std::optional<ListedEntry> judge_file(Visit& visit, const std::string& name,
                                        const std::vector<uint64_t>& harmless) {
    const Classifier::Name judged = classifier().judge_name(visit.path, name);
    if (judged == Classifier::Name::plain) return {};
    if (is_tracked(visit.path, name)) return ListedEntry{Listed::tracked_file, name};
    if (judged == Classifier::Name::secret) return ListedEntry{Listed::secret_name, name};
    struct stat info {};
    if (!harmless.empty() &&
        ::fstatat(visit.folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
        std::ranges::binary_search(harmless, stamp_of(info, name)))
      return ListedEntry{Listed::harmless_file, name, stamp_of(info, name)};

    ++visit.work;
    const sys::Fd file = sys::try_open(visit.folder.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    // Classifier::classify() will say what becomes of a file that cannot be read.
    if (!file) return ListedEntry{Listed::secret_file, name};
    info = sys::stat_of(file.get());
    if (!S_ISREG(info.st_mode)) return {};
    const bool is_secret =
        info.st_size > 0 &&
        classifier().judge_content(sys::join_path(visit.path, name), judged, file.get());
    return ListedEntry{is_secret ? Listed::secret_file : Listed::harmless_file, name,
                       stamp_of(info, name)};
  }

  void reap(const Visit& visit, std::string_view listing) const {
    Harvest& harvest = visit.harvest;
    const size_t earlier = harvest.folders.size();
    bool has_marker = false;
    while (const auto entry = take_entry(listing)) {
      const auto add_to = [&](sys::Strings& paths) {
        paths.push_back(sys::join_path(visit.path, entry->name));
      };
      if (entry->kind == Listed::folder) add_to(harvest.folders);
      if (entry->kind == Listed::link && root_.is_writable) add_to(harvest.links);
      if (entry->kind == Listed::secret_name || entry->kind == Listed::secret_file)
        add_to(harvest.suspects);
      if (entry->kind == Listed::dot_git) harvest.work_trees.push_back(visit.path);
      has_marker |= entry->kind == Listed::marker;
    }
    if (!has_marker || visit.path == root_.path) return;
    harvest.marked.emplace_back(
        visit.path, sys::Strings(harvest.folders.begin() + static_cast<ptrdiff_t>(earlier),
                                 harvest.folders.end()));
    harvest.folders.resize(earlier);
  }

  /// With a static libgcc, an exception cannot pass through std::call_once.
  void do_once(std::atomic<bool>& is_done, const auto& step) {
    if (is_done) return;
    const std::lock_guard lock(mutex_);
    if (!is_done) step();
    is_done = true;
  }

  Filesystem filesystem_at(int folder, dev_t device) {
    const std::lock_guard lock(mutex_);
    const auto known = filesystems_.find(device);
    return known != filesystems_.end() ? known->second
                                       : filesystems_[device] = filesystem_of(folder);
  }

  /// False for the files of nested repositories, which are sorted out afterwards.
  bool is_tracked(std::string_view folder, std::string_view name) {
    do_once(has_tracked_, [&] {
      work_tree_ = outermost_work_tree(plan_, root_);
      tracked_ = tracked_by_user(plan_.user, work_tree_);
    });
    if (tracked_.empty()) return false;
    const uint64_t hash =
        folder == work_tree_
            ? stable_hash(name)
            : stable_hash(name,
                          stable_hash("/", stable_hash(folder.substr(work_tree_.size() + 1))));
    return std::ranges::binary_search(tracked_, hash);
  }

  /// A search that finds everything in the cache needs none.
  const Classifier& classifier() {
    do_once(has_classifier_, [&] { classifier_.emplace(plan_.policy, root_.path); });
    return *classifier_;
  }

  const plan::PartialPlan& plan_;
  const Root& root_;
  sys::Fd top_;
  SkipRules skip_;
  ListingCache cache_;
  uid_t uid_ = ::geteuid();
  int64_t started_ = 0;
  std::set<std::string> elsewhere_;  ///< Folders that are searched by themselves, or never shown.

  std::mutex mutex_;
  std::map<dev_t, Filesystem> filesystems_;
  std::atomic<bool> has_tracked_ = false;
  std::string work_tree_;
  std::vector<uint64_t> tracked_;
  std::atomic<bool> has_classifier_ = false;
  std::optional<Classifier> classifier_;

  sys::Strings pending_;
  sys::Strings maybe_packages_;
  std::map<std::string, sys::Strings> maybe_caches_;  ///< With the folders in each.
  size_t followed_links_ = 0;
  Walked out_;
};

}  // namespace

Walked walk_root(const plan::PartialPlan& plan, const Root& root, const std::vector<Root>& roots,
                 int store) {
  return Walker(plan, root, roots, store).run();
}

}  // namespace jail::secret_files
