// Saves the contents of guarded files in a project's state folder, for the supervisor and
// subcommands outside the jail. The files that it reads are untrusted, so no symlink is followed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "sys/fd.h"

namespace jail::changes::guard {

/// What is at a path. Directories, and what has no content once the jail is gone, count as missing.
struct Content {
  enum class Type { missing, file, link };

  Type type = Type::missing;
  mode_t mode = 0;
  std::string object;  ///< Its name in the Store.

  bool exists() const { return type != Type::missing; }
  bool is_file() const { return type == Type::file; }
  bool is_executable() const { return is_file() && (mode & 0100) != 0; }
  /// Too large to copy, or unreadable, so known only by its size and times until it is moved into
  /// the Store.
  bool is_large() const { return object.starts_with("large-"); }
  bool same_as(const Content& other) const {
    return type == other.type && object == other.object && is_executable() == other.is_executable();
  }
};

/// A project's saved file contents, named by their SHA-256.
class Store {
 public:
  explicit Store(int project_state);

  /// Reads what is at `path`, following no link, and saves it.
  Content capture(const std::string& path) const;
  Content save(const std::string& text, mode_t mode = 0644) const;
  /// Takes a large file away from `path`. False if it lies on another filesystem.
  bool adopt(const std::string& path, const Content& content) const;

  /// "" for missing content; empty for large content, or if the object is gone.
  std::optional<std::string> read(const Content& content) const;
  sys::Fd open(const Content& content) const;
  /// Makes sure that it is on the disk.
  void sync(const Content& content) const;
  void keep_only(const std::set<std::string>& objects) const;

 private:
  sys::Fd objects_;
};

}  // namespace jail::changes::guard
