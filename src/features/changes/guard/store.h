// Saves the contents of guarded files in the project's content store, for the supervisor and
// subcommands outside the jail. The files that it reads are untrusted, so no symlink is followed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "features/changes/guard/version.h"
#include "features/changes/undo/shared_store.h"
#include "sys/fd.h"

namespace jail::changes::guard {

/// A Version that has been saved.
struct Content {
  FileType type = FileType::missing;
  mode_t mode = 0;
  std::string object;  ///< Its name in the Store.

  bool exists() const { return type != FileType::missing; }
  bool is_file() const { return type == FileType::file; }
  bool is_executable() const { return is_file() && (mode & 0100) != 0; }
  bool same_as(const Content& other) const {
    return type == other.type && object == other.object && is_executable() == other.is_executable();
  }
};

/// Saved file contents, named by their SHA-256. Pruning keeps those that a held change names, and
/// keeps all while a run has its folder in `runs/` or this object exists.
class Store {
 public:
  Store(const host::User& user, const std::string& project_root);

  /// Throws if the disk is full.
  Content save(const Version& version) const;
  /// What save() would return. It keeps no copy.
  static Content identify(const Version& version);
  /// Throws if the object is gone.
  Version load(const Content& content) const;

  /// "" for missing content; empty beyond sys::kMaxTextFileSize, or if the object is gone.
  std::optional<std::string> read(const Content& content) const;
  sys::Fd open(const Content& content) const;
  /// Makes sure that it is on the disk.
  void sync(const Content& content) const;

 private:
  undo::SharedStore shared_;
};

}  // namespace jail::changes::guard
