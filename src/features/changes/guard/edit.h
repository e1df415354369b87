// Writes and removes files for the guard, in the supervisor and in subcommands outside the
// jail. The folders are untrusted, as a command could write them, so no symlink is followed.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "features/changes/guard/version.h"
#include "host/account.h"
#include "sys/hash.h"

namespace jail::changes::guard {

/// Changes files where a command could write, following no link. New files get `owner`.
class Editor {
 public:
  /// A file is made under the name `pending`, beside its place.
  explicit Editor(host::Ids owner, std::string pending = ".jail-" + sys::random_hex(8))
      : owner_(owner), pending_(std::move(pending)) {}

  /// Makes `path` hold `version`, in one step. A missing version removes it.
  void put(const std::string& path, const Version& version) const;
  /// Rewrites a file without replacing it, so that the mounts over it in running jails stay.
  void overwrite(const std::string& path, const std::string& text,
                 std::optional<mode_t> mode = {}) const;

  host::Ids owner() const { return owner_; }
  const std::string& pending() const { return pending_; }

 private:
  sys::Fd make_directories(const std::string& path) const;
  void give(int dir, const std::string& name) const;
  void place(const std::string& path,
             const std::function<void(int, const std::string&)>& make) const;

  host::Ids owner_;
  std::string pending_;
};

/// Does nothing unless `path` is an empty folder.
bool remove_if_empty(const std::string& path);

}  // namespace jail::changes::guard
