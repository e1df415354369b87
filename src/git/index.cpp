#include "git/index.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "git/config.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::git {
namespace {

constexpr size_t kSha1Bytes = 20;
constexpr size_t kSha256Bytes = 32;

/// Reads a file in pieces, so that a search can stop early in a large index.
class Reader {
 public:
  explicit Reader(sys::Fd file) : fd_(std::move(file)) {}

  /// The next `count` bytes, valid until the next call. Fewer at the end of the file.
  std::string_view take(size_t count) {
    if (buffer_.size() - at_ < count) refill();
    const std::string_view piece = std::string_view(buffer_).substr(at_, count);
    at_ += piece.size();
    return piece;
  }

  std::string_view take_string() {
    if (buffer_.find('\0', at_) == std::string::npos) refill();
    const std::string_view piece =
        take(std::min(buffer_.find('\0', at_), buffer_.size() - 1) + 1 - at_);
    return piece.substr(0, piece.size() - 1);
  }

  uint32_t take_number(size_t bytes) {
    uint32_t number = 0;
    for (const unsigned char byte : take(bytes)) number = number << 8 | byte;
    return number;
  }

 private:
  void refill() {
    std::array<char, 32768> more;
    buffer_.erase(0, std::exchange(at_, 0));
    buffer_.append(more.data(), std::max<ssize_t>(::read(fd_.get(), more.data(), more.size()), 0));
  }

  sys::Fd fd_;
  std::string buffer_;
  size_t at_ = 0;
};

/// Called with each entry as it is read; its `id` is still binary.
using Visit = std::function<bool(const IndexEntry&)>;

size_t take_varint(Reader& reader) {
  uint32_t byte = reader.take_number(1);
  size_t number = byte & 0x7f;
  for (int more = 0; (byte & 0x80) != 0 && more < 4; ++more) {
    byte = reader.take_number(1);
    number = (number + 1) << 7 | (byte & 0x7f);
  }
  return number;
}

/// See gitformat-index(5). Stops when `visit` returns false.
void read_index_file(sys::Fd file, size_t id_bytes, const Visit& visit) {
  constexpr uint32_t kSubmoduleMode = 0160000;
  constexpr uint32_t kExtended = 0x4000;
  constexpr uint32_t kSkipWorkTree = 0x4000;
  Reader reader(std::move(file));
  if (reader.take(4) != "DIRC") return;
  const uint32_t version = reader.take_number(4);
  IndexEntry entry;
  for (uint32_t left = reader.take_number(4); left > 0 && reader.take(24).size() == 24; --left) {
    entry.mode = reader.take_number(4);
    entry.is_submodule = entry.mode == kSubmoduleMode;
    reader.take(12);
    entry.id = reader.take(id_bytes);
    entry.flags = reader.take_number(2) << 16;
    const bool extended = (entry.flags >> 16 & kExtended) != 0;
    if (extended) entry.flags |= reader.take_number(2);
    entry.skips_work_tree = (entry.flags & kSkipWorkTree) != 0;
    if (version >= 4) {
      entry.path.resize(entry.path.size() - std::min(take_varint(reader), entry.path.size()));
      entry.path += reader.take_string();
    } else {
      entry.path = reader.take_string();
      reader.take(7 - (42 + id_bytes + (extended ? 2 : 0) + entry.path.size()) % 8);
    }
    if (!visit(entry)) return;
  }
}

size_t id_bytes_in(const std::string& common_dir) {
  const auto settings = settings_in(sys::read_file_at(AT_FDCWD, common_dir + "/config"));
  const bool sha256 = settings && value_of(*settings, "extensions.objectformat") == "sha256";
  return sha256 ? kSha256Bytes : kSha1Bytes;
}

void read_index(const host::Repository& repository, const Visit& visit) {
  for (const auto& entry : sys::list_directory(AT_FDCWD, repository.git_dir)) {
    if (entry.name == "index" || entry.name.starts_with("sharedindex.")) {
      read_index_file(sys::try_open(AT_FDCWD, sys::join_path(repository.git_dir, entry.name),
                                    O_RDONLY | O_NONBLOCK),
                      id_bytes_in(repository.common_dir), visit);
    }
  }
}

void add_tip(std::string_view line, sys::Strings& tips) {
  const std::string_view id = line.substr(0, line.find_first_not_of("0123456789abcdef"));
  if (id.size() == 2 * kSha1Bytes || id.size() == 2 * kSha256Bytes) tips.emplace_back(id);
}

void add_loose_tips(int dir, const std::string& folder, sys::Strings& tips) {
  for (const auto& entry : sys::list_directory(dir, folder)) {
    const std::string path = sys::join_path(folder, entry.name);
    if (entry.type == DT_DIR && path != "refs/replace") add_loose_tips(dir, path, tips);
    if (entry.type == DT_REG) add_tip(sys::read_file_at(dir, path).value_or(""), tips);
  }
}

std::vector<IndexEntry> index_entries(const host::Repository& repository, sys::Strings paths) {
  std::vector<IndexEntry> found;

  // Entries are sorted and "0" follows "/" in ASCII, so all that is beneath a path sorts before the
  // path with "0" appended.
  for (auto& path : paths) path += '0';
  const std::string last = *std::max_element(paths.begin(), paths.end());
  for (auto& path : paths) path.pop_back();
  read_index(repository, [&](const IndexEntry& entry) {
    if (std::any_of(paths.begin(), paths.end(),
                    [&](auto& top) { return sys::is_within(entry.path, top); })) {
      found.push_back(entry);
      found.back().id = sys::to_hex(entry.id);
    }
    return entry.path < last;
  });
  return found;
}

}  // namespace

std::map<std::string, IndexEntry> tracked_at(const std::string& project,
                                             const sys::Strings& paths) {
  std::map<std::string, sys::Strings> by_work_tree;
  for (const auto& path : paths) {
    const std::string top = host::work_tree_of(path, project);
    by_work_tree[top].push_back(sys::relative_to(path, top));
  }
  std::map<std::string, IndexEntry> tracked;
  for (auto& [top, inner] : by_work_tree) {
    const auto repository = host::repository_of(top);
    if (!repository) continue;
    for (auto& entry : index_entries(*repository, std::move(inner)))
      tracked[sys::join_path(top, entry.path)] = entry;
  }
  return tracked;
}

std::set<std::string> tracked_folders(const std::string& top, const sys::Strings& names) {
  std::set<std::string> folders;
  const auto repository = host::repository_of(top);
  if (!repository) return folders;
  std::string last;
  read_index(*repository, [&](const IndexEntry& entry) {
    const std::string_view folder(
        entry.path.data(), entry.is_submodule ? entry.path.size() : entry.path.rfind('/') + 1);
    if (folder == last) return true;
    last = folder;
    std::string path = top;
    for (const auto& name : sys::split(folder, '/')) {
      path += "/" + name;
      if (sys::contains(names, name)) folders.insert(path);
    }
    return true;
  });
  return folders;
}

sys::Strings submodules_of(const host::Repository& repository) {
  sys::Strings paths;
  read_index(repository, [&](const IndexEntry& entry) {
    if (entry.is_submodule) paths.push_back(entry.path);
    return true;
  });
  return paths;
}

void each_entry(sys::Fd index, const std::string& common_dir,
                const std::function<void(const IndexEntry&)>& visit) {
  read_index_file(std::move(index), id_bytes_in(common_dir), [&](const IndexEntry& entry) {
    visit(entry);
    return true;
  });
}

std::string staged_in(sys::Fd index, const std::string& common_dir) {
  std::string staged;
  each_entry(std::move(index), common_dir, [&](const IndexEntry& entry) {
    staged += std::to_string(uint64_t{entry.mode} << 32 | entry.flags) + ' ' + entry.id +
              entry.path + '\0';
  });
  return staged;
}

std::string object_id(std::string_view type, std::string_view content, size_t length) {
  std::string object = sys::format("{} {}", type, content.size()) + '\0';
  object += content;
  return length == 2 * kSha256Bytes ? sys::sha256_hex(object) : sys::sha1_hex(object);
}

std::string read_tips(const host::Repository& repository) {
  sys::Strings tips;
  const sys::Fd common = sys::try_open(AT_FDCWD, repository.common_dir, O_PATH | O_DIRECTORY);
  add_tip(sys::read_file_at(AT_FDCWD, repository.git_dir + "/HEAD").value_or(""), tips);
  for (const auto& line :
       sys::split(sys::read_file_at(common.get(), "packed-refs").value_or(""), '\n')) {
    add_tip(line, tips);
  }
  add_loose_tips(common.get(), "refs", tips);
  std::sort(tips.begin(), tips.end());
  tips.erase(std::unique(tips.begin(), tips.end()), tips.end());
  return sys::join(tips, "\n");
}

}  // namespace jail::git
