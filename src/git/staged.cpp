#include "git/staged.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "git/index_reader.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

constexpr off_t kMaxIndexSize = off_t{512} << 20;
constexpr uint32_t kAssumeUnchangedFlag = 0x80000000;
constexpr uint32_t kStageFlags = 0x30000000;
constexpr uint32_t kIntentToAddFlag = 0x2000;

uint32_t stage_of(const IndexEntry& entry) { return (entry.flags & kStageFlags) >> 28; }

std::string staged_line(const IndexEntry& entry) {
  std::string marks;
  if ((entry.flags & kAssumeUnchangedFlag) != 0) marks += kAssumeUnchanged;
  if ((entry.flags & kIntentToAddFlag) != 0) marks += kIntentToAdd;
  if (entry.skips_work_tree) marks += kSkipWorkTreeMark;
  return sys::format("{:06o} {} {} {}\n", entry.mode, sys::to_hex(entry.id), stage_of(entry),
                     marks);
}

std::vector<IndexEntry> all_entries(IndexReader& reader) {
  std::vector<IndexEntry> entries;
  for (off_t room = kMaxIndexSize; room > 0;) {
    const IndexEntry* entry = reader.next();
    if (entry == nullptr) break;
    entries.push_back(*entry);
    room -= static_cast<off_t>(sizeof(IndexEntry) + entry->path.size());
  }
  return entries;
}

/// The entries of an index that may be split. Such a one names a shared index, says which entries
/// of that are deleted and which are replaced, and holds the replacements and then the additions.
std::vector<IndexEntry> joined_entries(IndexReader& reader, const std::string& git_dir,
                                       size_t id_bytes) {
  std::vector<IndexEntry> own = all_entries(reader);
  const std::string link = reader.extension("link");
  if (link.size() < id_bytes) return own;
  IndexReader base(open_index(git_dir + "/sharedindex." + sys::to_hex(link.substr(0, id_bytes))),
                   id_bytes);
  std::vector<IndexEntry> shared = all_entries(base);
  std::string_view bitmaps = std::string_view(link).substr(id_bytes);
  std::vector<bool> deleted = take_bitmap(bitmaps);
  std::vector<bool> replaced = take_bitmap(bitmaps);
  deleted.resize(shared.size());
  replaced.resize(shared.size());
  std::vector<IndexEntry> entries;
  auto next = own.begin();
  for (size_t i = 0; i < shared.size(); ++i) {
    if (replaced[i] && next != own.end()) {
      next->path = shared[i].path;
      shared[i] = *next++;
    }
    if (!deleted[i]) entries.push_back(std::move(shared[i]));
  }
  entries.insert(entries.end(), next, own.end());
  std::ranges::sort(entries, [](const IndexEntry& a, const IndexEntry& b) {
    return a.path != b.path ? a.path < b.path : stage_of(a) < stage_of(b);
  });
  return entries;
}

/// Steps through an index's entries. Only a split index is held in memory.
class IndexCursor {
 public:
  IndexCursor(sys::Fd file, const std::string& git_dir, size_t id_bytes, bool may_be_split)
      : reader_(std::move(file), id_bytes) {
    if (may_be_split) joined_ = joined_entries(reader_, git_dir, id_bytes);
    advance();
  }

  /// Null at the end.
  const IndexEntry* entry() const { return entry_; }

  void advance() {
    if (!joined_) {
      entry_ = reader_.next();
    } else {
      entry_ = next_ < joined_->size() ? &(*joined_)[next_++] : nullptr;
    }
  }

  Staged take(const std::string& path) {
    Staged staged;
    for (; entry_ != nullptr && entry_->path == path; advance()) staged += staged_line(*entry_);
    return staged;
  }

 private:
  IndexReader reader_;
  std::optional<std::vector<IndexEntry>> joined_;
  size_t next_ = 0;
  const IndexEntry* entry_ = nullptr;
};

/// The usual case, which needs no formatting: a path without a conflict that has not changed.
bool is_plainly_unchanged(const IndexEntry* a, const IndexEntry* b) {
  return a != nullptr && b != nullptr && stage_of(*a) == 0 &&
         std::tie(a->flags, a->mode, a->id, a->path) == std::tie(b->flags, b->mode, b->id, b->path);
}

}  // namespace

sys::Fd open_index(const std::string& path) {
  sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  struct stat info {};
  std::array<char, 4> start{};
  const bool is_index = file && ::fstat(file.get(), &info) == 0 && S_ISREG(info.st_mode) &&
                        info.st_size <= kMaxIndexSize &&
                        ::pread(file.get(), start.data(), start.size(), 0) > 0 &&
                        std::string_view(start.data(), start.size()) == "DIRC";
  return is_index ? std::move(file) : sys::Fd();
}

std::vector<StagedChange> compare_indexes(sys::Fd before, sys::Fd after,
                                          const host::Repository& repository) {
  const size_t id_bytes = id_bytes_in(repository.common_dir);
  const bool may_be_split = std::ranges::any_of(
      sys::list_directory(AT_FDCWD, repository.git_dir),
      [](const sys::Entry& entry) { return entry.name.starts_with("sharedindex."); });
  IndexCursor old_index(std::move(before), repository.git_dir, id_bytes, may_be_split);
  IndexCursor new_index(std::move(after), repository.git_dir, id_bytes, may_be_split);
  std::vector<StagedChange> changes;
  for (off_t room = kMaxIndexSize; room > 0;) {
    const IndexEntry* a = old_index.entry();
    const IndexEntry* b = new_index.entry();
    if (a == nullptr && b == nullptr) break;
    if (is_plainly_unchanged(a, b)) {
      old_index.advance();
      new_index.advance();
      continue;
    }
    const std::string path =
        b == nullptr || (a != nullptr && a->path < b->path) ? a->path : b->path;
    StagedChange change{path, old_index.take(path), new_index.take(path)};
    if (change.before == change.after) continue;
    room -= static_cast<off_t>(sizeof change + path.size());
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace jail::git
