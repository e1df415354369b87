// The one content store behind a project's held changes, undo records, drafts and named snapshots,
// which a repository's work trees share, and the lock that keeps it from being pruned. The
// supervisor and subcommands outside the jail use it. It reads only jail's own state, which is
// trusted.
#pragma once

#include <string>

#include "features/changes/undo/objects.h"
#include "host/user.h"
#include "sys/text.h"

namespace jail::changes::undo {

/// While this exists, no other process prunes the store. Opening it moves in the contents that
/// format 1 kept apart.
class SharedStore {
 public:
  /// The store of the project at `root`. It is chosen at the first use and never changes, so a work
  /// tree that loses its repository still finds its contents.
  static SharedStore of_project(const host::User& user, const std::string& root);
  /// The store that the records in the state folder `state` refer to.
  SharedStore(const host::User& user, const std::string& state);

  const Objects& objects() const { return objects_; }
  /// Renames the file `name` in `dir` into the store, as the object `id`. On failure errno is set.
  bool take(int dir, const std::string& name, const std::string& id) const;
  /// Puts all that has been added on the disk.
  void sync() const;

  /// The state folders of all projects that use this store.
  sys::Strings sharers() const;
  /// Tries to make the shared lock exclusive, until share() is called. If another process holds the
  /// lock, it returns false and this object holds none.
  bool try_to_be_alone() const;
  void share() const;

 private:
  void take_old_contents(const std::string& state) const;

  std::string keeper_;  ///< The state folder that holds the store.
  sys::Fd folder_;
  Objects objects_;
  sys::Fd lock_;
};

}  // namespace jail::changes::undo
