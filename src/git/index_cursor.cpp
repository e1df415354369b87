#include "git/index_cursor.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sys/files.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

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

/// The entries of an index that may be split. A split index names a shared index, says which
/// entries of that are deleted and which are replaced, and holds the replacements and then the
/// additions.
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
    return a.path != b.path ? a.path < b.path : a.stage() < b.stage();
  });
  return entries;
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

IndexCursor::IndexCursor(sys::Fd file, const host::Repository& repository)
    : id_bytes_(id_bytes_in(repository.common_dir)), reader_(std::move(file), id_bytes_) {
  const auto is_shared = [](const sys::Entry& entry) {
    return entry.name.starts_with("sharedindex.");
  };
  if (std::ranges::any_of(sys::list_directory(AT_FDCWD, repository.git_dir), is_shared))
    joined_ = joined_entries(reader_, repository.git_dir, id_bytes_);
  advance();
}

void IndexCursor::advance() {
  if (!joined_) {
    entry_ = reader_.next();
  } else {
    entry_ = next_ < joined_->size() ? &(*joined_)[next_++] : nullptr;
  }
}

}  // namespace jail::git
