// What a run has done to one path so far: the plain data of the recorder and its journal. The
// supervisor makes it, and subcommands outside the jail read it. A command chose the paths.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "features/changes/undo/item.h"

namespace jail::changes::undo {

/// What was at a path at one moment.
struct Version {
  Item::Type type = Item::Type::missing;
  bool has_other_names = false;  ///< It is a file with hard links.
  uint32_t mode = 0;
  uint64_t size = 0;
  uint64_t inode = 0;
  int64_t mtime = 0;
  int64_t ctime = 0;
  /// A number that identifies a file's content within one run, and is its name in KeptFiles. A
  /// rename or a chmod keeps the number, so neither needs a copy. A socket has 1 if the run has
  /// made it.
  uint64_t content = 0;
  std::string target;  ///< Of a symlink.

  bool exists() const { return type != Item::Type::missing; }
  bool is_file() const { return type == Item::Type::file; }
  bool is_folder() const { return type == Item::Type::folder; }
  /// True if the two are known to be equal without reading them.
  bool same_as(const Version& other) const {
    return type == other.type && mode == other.mode && content == other.content &&
           target == other.target;
  }
  /// True if `now`, read from the same path later, shows no sign of a write.
  bool looks_like(const Version& now) const;
  /// A version that matches no file. It is recorded when someone else has replaced a file that the
  /// command had open, so that what the command wrote is unknown.
  Version unknown() const {
    Version version = *this;
    version.inode = 0;
    return version;
  }
  /// A file's id is empty.
  Item item() const { return {type, false, mode, size, inode, mtime, ctime, target}; }

  void fields(auto& codec) {
    codec(type, has_other_names, mode, size, inode, mtime, ctime, content, target);
  }
};

/// A series of the command's writes to a path, with nobody else's between them.
struct Stretch {
  Version before;
  Version after;

  void fields(auto& codec) { codec(before, after); }
};

struct History : Stretch {
  /// The stretches before this one, oldest first. Someone else changed the path after each.
  std::vector<Stretch> earlier;
  /// The command may still be writing the file, so `after` is only what was last seen.
  bool is_open = false;
  /// Someone else's writes cannot be told from the command's.
  bool is_mixed = false;

  /// True if there is nothing to take back.
  bool is_blank() const { return earlier.empty() && !is_open && before.same_as(after); }
  void fields(auto& codec) { codec(before, after, earlier, is_open, is_mixed); }
};
using Histories = std::map<std::string, History>;

/// Gives the folder of a run's journal and kept files. The first call creates it, and may throw.
using RunFolder = std::function<int()>;

/// What is at `path` now. It follows no symlink, and the guard's placeholders count as missing.
Version observe(const std::string& path);
/// The same, for an open file or an O_PATH descriptor.
Version observe(int fd);

}  // namespace jail::changes::undo
