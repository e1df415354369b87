// What is at one path, and a change to it: the plain data of undo records and drafts, whose formats
// are in docs/formats.md. The supervisor and subcommands outside the jail use it. Paths are
// absolute and free of links, but a command chose them, and they can have any length.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jail::changes::undo {

/// What is at a path. Devices count as missing, and so do sockets that no recorded run has made.
struct Item {
  enum class Type : uint8_t { missing, file, link, folder, pipe, skipped, socket };

  Type type = Type::missing;
  /// True if its last change was at least a clock tick before it was read, so that any later change
  /// gives another `ctime`.
  bool settled = false;
  uint32_t mode = 0;
  uint64_t size = 0;
  uint64_t inode = 0;
  int64_t mtime = 0;
  int64_t ctime = 0;
  /// A link's target, or the SHA-256 of a file or of a folder's listing. "" if it was not read.
  std::string id;
  /// Where a file's content is, if it is not in the store.
  std::string source;

  bool operator==(const Item&) const = default;

  bool exists() const { return type != Type::missing; }
  bool is_file() const { return type == Type::file; }
  bool is_folder() const { return type == Type::folder; }
  /// True if the inode, size and times of `now`, read from the same path, prove that its content
  /// has not changed.
  bool proves_unchanged(const Item& now) const {
    return settled && type == now.type && ctime == now.ctime && is_same_file(now);
  }
  /// The same type, mode and content. What is in a folder does not count.
  bool same_as(const Item& other) const {
    if (type == Type::socket && other.type == type) return is_same_file(other);
    if (type != other.type || (mode != other.mode && type != Type::skipped)) return false;
    if (type != Type::file && type != Type::link) return true;
    return id.empty() || other.id.empty() ? is_same_file(other) : id == other.id;
  }
  bool is_same_file(const Item& other) const {
    return inode == other.inode && size == other.size && mtime == other.mtime;
  }

  void fields(auto& codec) { codec(type, settled, mode, size, inode, mtime, ctime, id, source); }
};

struct Change {
  std::string path;
  Item before;
  Item after;
  /// In a draft: the host's file changed while the command ran, so `before` is not what it saw.
  bool raced = false;

  /// "added", "changed" or "deleted".
  const char* kind() const {
    return !after.exists() ? "deleted" : (before.exists() ? "changed" : "added");
  }

  void fields(auto& codec) { codec(path, before, after, raced); }
};
/// Sorted by path, so a folder comes before what is in it.
using Changes = std::vector<Change>;

void sort_by_path(Changes& changes);
/// Null if `changes` has none for `path`.
const Change* find(const Changes& changes, const std::string& path);

}  // namespace jail::changes::undo
