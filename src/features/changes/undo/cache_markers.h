// Keeps a command from making a folder pass for a cache (host/cache_proof.h). It notes the marker
// files that a run makes, and the folders that it moves to where the search for secrets would not
// look. It runs in the supervisor, also for runs that are not recorded, and in `jail apply`. The
// folders are untrusted.
#pragma once

#include <string>
#include <unordered_set>
#include <utility>

#include "host/cache_proof.h"
#include "sandbox/monitor/write.h"
#include "sys/text.h"

namespace jail::changes::undo {

class CacheMarkers {
 public:
  /// `unsearched` are the names of folders that the search for secrets may skip without proof.
  explicit CacheMarkers(const host::User& user, sys::Strings unsearched = {})
      : proof_(user), unsearched_(std::move(unsearched)) {}

  /// The markers' names in lower case. before() must get each write to such a name, and each rename
  /// of a folder.
  static sys::Strings names();

  bool proves_cache(const std::string& folder) { return proof_.proves_cache(folder); }
  /// Call this before a write, while the command is blocked.
  void before(const sandbox::monitor::Write& write);
  /// A command's file has been put at `path`. `is_new` says that there was no file.
  void note_applied(const std::string& path, bool is_new);
  /// Stores what a full disk has kept it from storing before. Throws if it still cannot.
  void save() { proof_.save(); }

 private:
  void note_moved_folder(const std::string& from, const std::string& to);
  void note_write(const std::string& path, bool gives_content);
  void distrust(const std::string& folder, const std::string& name);

  host::CacheProof proof_;
  sys::Strings unsearched_;
  /// The paths that this run has found a marker at. `git switch` deletes one and writes it anew.
  std::unordered_set<std::string> found_;
};

}  // namespace jail::changes::undo
