#include "features/secret_files/search_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <algorithm>
#include <array>
#include <climits>

#include "features/secret_files/search_tracked.h"
#include "host/walk.h"
#include "sys/faults.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

/// A mask needs a path that the kernel accepts, also with a file's name and the jail's root added.
constexpr size_t kMaxFolderPathBytes = PATH_MAX - 2 * NAME_MAX;
/// Judging this much text takes longer than opening a file.
constexpr size_t kBytesPerUnitOfWork = 16384;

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

}  // namespace

FolderSearch::FolderSearch(const plan::PartialPlan& plan, const Root& root, ListingCache& cache)
    : plan_(plan),
      root_(root),
      top_(sys::try_open(AT_FDCWD, root.path, O_PATH | O_DIRECTORY)),
      cache_(cache) {}

const char* FolderSearch::from_top(const std::string& path) const {
  return path.c_str() + std::min(path.size(), root_.path.size() + 1);
}

void FolderSearch::visit_folder(Visit visit) {
  struct stat info {};
  if (::fstatat(top_.get(), from_top(visit.path), &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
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
  const uint64_t stamp = version_stamp(info, started_);
  if (slot != nullptr && stamp != 0 && slot->stamp == stamp && is_current(visit.path, old)) {
    cache_.keep(*slot);
    return collect_entries(visit, old);
  }
  std::string listing;
  if (!list(visit, info, old, listing)) return fail_to_search(visit, &info);
  if (visit.is_reliable) cache_.add(key, stamp, listing, visit.work + 1);
  collect_entries(visit, listing);
}

void FolderSearch::fail_to_search(const Visit& visit, const struct stat* info) const {
  const int error = errno;
  sys::throw_if_fault("search", visit.path);
  if (error == ENOENT || error == ENOTDIR || error == ELOOP) return;
  // A closed folder is safe only if another user owns it, as the command could chmod its own.
  if (error == EACCES && (info == nullptr || info->st_uid != uid_) &&
      !sys::can_access(visit.path, X_OK))
    return;
  visit.part.unsearchable.push_back(visit.path);
}

bool FolderSearch::is_current(const std::string& folder, std::string_view listing) {
  std::string path = from_top(folder);
  if (!path.empty()) path += '/';
  const size_t size = path.size();
  while (const auto entry = take_entry(listing)) {
    if (entry->kind == Listed::tracked_file && !is_tracked(folder, entry->name)) return false;
    if (!has_stamp(entry->kind)) continue;
    path.resize(size);
    path += entry->name;
    struct stat info {};
    if (entry->stamp == 0 || ::fstatat(top_.get(), path.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0 ||
        version_stamp(info, started_, entry->name) != entry->stamp)
      return false;
  }
  return listing.empty();
}

bool FolderSearch::list(Visit& visit, const struct stat& info, std::string_view old,
                        std::string& listing) {
  visit.folder = sys::try_open(top_.get(), from_top(visit.path), O_RDONLY | O_DIRECTORY);
  if (!visit.folder) return false;
  const Filesystem filesystem = filesystem_at(visit.folder.get(), info.st_dev);
  visit.is_reliable = filesystem == Filesystem::reliable;
  if (filesystem == Filesystem::kernel) return true;

  std::vector<uint64_t> harmless;
  while (const auto entry = take_entry(old)) {
    if (entry->kind == Listed::harmless_file && entry->stamp != 0) harmless.push_back(entry->stamp);
  }
  std::ranges::sort(harmless);
  if (!harmless.empty()) cache_.release_memory();
  // Reserved pages cost nothing until they are written, while reallocating would double the peak.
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

std::optional<ListedEntry> FolderSearch::judge_file(Visit& visit, const std::string& name,
                                                    const std::vector<uint64_t>& harmless) {
  const Classifier::Name judged = classifier().judge_name(visit.path, name);
  if (judged == Classifier::Name::plain) return {};
  if (is_tracked(visit.path, name)) return ListedEntry{Listed::tracked_file, name};
  if (judged == Classifier::Name::secret) return ListedEntry{Listed::secret_name, name};
  struct stat info {};
  if (!harmless.empty() &&
      ::fstatat(visit.folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
      std::ranges::binary_search(harmless, version_stamp(info, started_, name)))
    return ListedEntry{Listed::harmless_file, name, version_stamp(info, started_, name)};

  ++visit.work;
  const sys::Fd file = sys::try_open(visit.folder.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  // Classifier::classify() will say what becomes of a file that cannot be read.
  if (!file) return ListedEntry{Listed::secret_file, name};
  info = sys::stat_of(file.get());
  if (!S_ISREG(info.st_mode)) return {};
  // A few large files are reason enough to store the listings.
  visit.work += static_cast<size_t>(info.st_size) / kBytesPerUnitOfWork;
  const bool is_secret =
      info.st_size > 0 &&
      classifier().judge_content(sys::join_path(visit.path, name), judged, file.get());
  return ListedEntry{is_secret ? Listed::secret_file : Listed::harmless_file, name,
                     version_stamp(info, started_, name)};
}

void FolderSearch::collect_entries(const Visit& visit, std::string_view listing) const {
  WalkedPart& part = visit.part;
  const size_t earlier = part.folders.size();
  bool has_marker = false;
  while (const auto entry = take_entry(listing)) {
    const auto add_to = [&](sys::Strings& paths) {
      paths.push_back(sys::join_path(visit.path, entry->name));
    };
    if (entry->kind == Listed::folder) add_to(part.folders);
    if (entry->kind == Listed::link && root_.is_writable) add_to(part.links);
    if (entry->kind == Listed::secret_name || entry->kind == Listed::secret_file)
      add_to(part.suspects);
    if (entry->kind == Listed::dot_git) part.work_trees.push_back(visit.path);
    has_marker |= entry->kind == Listed::marker;
  }
  if (!has_marker || visit.path == root_.path) return;
  part.marked.emplace_back(
      visit.path,
      sys::Strings(part.folders.begin() + static_cast<ptrdiff_t>(earlier), part.folders.end()));
  part.folders.resize(earlier);
}

void FolderSearch::do_once(std::atomic<bool>& is_done, const auto& step) {
  if (is_done) return;
  const std::lock_guard lock(mutex_);
  if (!is_done) step();
  is_done = true;
}

Filesystem FolderSearch::filesystem_at(int folder, dev_t device) {
  const std::lock_guard lock(mutex_);
  const auto known = filesystems_.find(device);
  return known != filesystems_.end() ? known->second : filesystems_[device] = filesystem_of(folder);
}

bool FolderSearch::is_tracked(std::string_view folder, std::string_view name) {
  do_once(has_tracked_, [&] {
    work_tree_ = outermost_work_tree(plan_, root_);
    tracked_ = tracked_by_user(plan_.user, work_tree_);
  });
  if (tracked_.empty()) return false;
  const uint64_t hash =
      folder == work_tree_
          ? stable_hash(name)
          : stable_hash(name, stable_hash("/", stable_hash(folder.substr(work_tree_.size() + 1))));
  return std::ranges::binary_search(tracked_, hash);
}

const Classifier& FolderSearch::classifier() {
  do_once(has_classifier_,
          [&] { classifier_.emplace(plan_.policy, root_.path, root_.is_on_path); });
  return *classifier_;
}

}  // namespace jail::secret_files
