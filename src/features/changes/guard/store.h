// Saves the contents of guarded files in the project's content store, for the supervisor and
// subcommands outside the jail. The files that it reads are untrusted, so no symlink is followed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "features/changes/undo/shared_store.h"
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
  /// Known only by its size and times until it is moved into the Store: another user's file that
  /// cannot be read or, in format 1, any file of more than 16 MiB.
  bool is_large() const { return object.starts_with("large-"); }
  bool same_as(const Content& other) const {
    return type == other.type && object == other.object && is_executable() == other.is_executable();
  }
};

/// Saved file contents, named by their SHA-256. Pruning keeps those that a held change names, and
/// keeps all while a run has its folder in `runs/` or this object exists.
class Store {
 public:
  Store(const host::User& user, const std::string& project_root);

  /// Reads what is at `path`, following no link, and saves it. If the disk is full, the content
  /// has its name but cannot be opened.
  Content capture(const std::string& path) const;
  /// The same for a regular file that is open for reading.
  Content capture(int file) const;
  Content save(const std::string& text, mode_t mode = 0644) const;
  /// Moves the file at `path` into the store. False if it lies on another filesystem.
  bool adopt(const std::string& path, const Content& content) const;

  /// "" for missing content; empty beyond sys::kMaxTextFileSize, or if the object is gone.
  std::optional<std::string> read(const Content& content) const;
  sys::Fd open(const Content& content) const;
  /// Makes sure that it is on the disk.
  void sync(const Content& content) const;

 private:
  undo::SharedStore shared_;
};

}  // namespace jail::changes::guard
