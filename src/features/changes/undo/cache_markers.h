// The files that prove a folder to be a cache, which undo need not record. A command can write such
// a file, so those that any run has made are remembered in the state folder, and prove nothing. It
// runs in the supervisor, also for runs that are not recorded, and in `jail apply`. The folders are
// untrusted.
#pragma once

#include <string>
#include <unordered_set>

#include "host/user.h"
#include "sandbox/monitor/write.h"
#include "sys/text.h"

namespace jail::changes::undo {

class CacheMarkers {
 public:
  explicit CacheMarkers(const host::User& user) : user_(user) {}

  /// The markers' names in lower case. before() must get each write to such a name, and each rename
  /// of a folder.
  static sys::Strings names();

  bool proves_cache(const std::string& folder);
  /// The command is blocked.
  void before(const sandbox::monitor::Write& write);
  /// A command's file has been put at `path`. `is_new` says that there was no file.
  void note_applied(const std::string& path, bool is_new);
  /// Stores what a full disk has kept it from storing before. Throws if it still cannot.
  void save();

 private:
  bool has_trusted(const std::string& folder, const std::string& name);
  void note_write(const std::string& path, bool gives_content);
  void distrust(const std::string& folder, const std::string& name);
  /// Reads what any run has added to the stored list since the last call.
  void read_distrusted();

  const host::User& user_;
  std::unordered_set<std::string> distrusted_;
  std::string unsaved_;
  off_t bytes_read_ = 0;
  /// The paths that this run has found a marker at. `git switch` deletes one and writes it anew.
  std::unordered_set<std::string> found_;
};

}  // namespace jail::changes::undo
