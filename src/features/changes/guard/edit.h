// Writes, copies and moves files for the guard, in the supervisor and in subcommands outside the
// jail. The folders are untrusted, as a command could write them, so no symlink is followed.
#pragma once

#include <functional>
#include <string>

#include "features/changes/guard/store.h"
#include "plan/facts.h"

namespace jail::changes::guard {

/// Changes files where a command could write, following no link. New files get `owner`.
class Editor {
 public:
  explicit Editor(host::Ids owner) : owner_(owner) {}

  /// Makes `path` hold `content`, in one step. Missing content removes it.
  void put(const Store& store, const std::string& path, const Content& content) const;
  /// Rewrites a file without replacing it, so that the mounts over it in running jails stay.
  void overwrite(const std::string& path, const std::string& text) const;

  /// What to do with a path in copy_tree().
  enum class Copy { whole, placeholder, nothing };
  void copy_tree(const std::string& from, const std::string& to,
                 const std::function<Copy(const std::string&, bool is_directory)>& choose) const;
  /// Renames, or across filesystems copies.
  void move_tree(const std::string& from, const std::string& to) const;
  sys::Fd make_directories(const std::string& path) const;

 private:
  void give(int dir, const std::string& name) const;
  void write(const std::string& path, int source, mode_t mode) const;
  void link(const std::string& path, const std::string& target) const;
  void place(const std::string& path,
             const std::function<void(int, const std::string&)>& make) const;

  host::Ids owner_;
};

/// Removes `folder` and those above it while they are empty and `may` agrees.
void prune_empty(std::string folder, const std::function<bool(const std::string&)>& may);

}  // namespace jail::changes::guard
