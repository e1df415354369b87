// Decides which folders undo does not record: those that the user lists, and those that are proven
// to be caches. It runs in the supervisor. A command can write the files that serve as proof, so
// the ones that a run has made are remembered in the state folder and prove nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "host/user.h"
#include "sys/text.h"

namespace jail::changes::undo {

class SkippedFolders {
 public:
  struct Names {
    sys::Strings skip;     ///< Skipped without proof.
    sys::Strings include;  ///< Never skipped.
  };

  /// `roots` are the folders that are recorded. It and `user` must outlive this.
  SkippedFolders(const host::User& user, const sys::Strings& roots, std::string project,
                 Names names)
      : user_(user), roots_(roots), project_(std::move(project)), names_(std::move(names)) {}

  /// The outermost skipped folder that is or holds `folder`, or "". The answer stays the same until
  /// the folder is renamed or forgotten, even if its proof is deleted.
  const std::string& around(const std::string& folder);
  /// The folder is gone, or new.
  void forget(const std::string& folder) { known_.erase(folder); }
  /// The command renames a folder from or to `path`. Nothing beneath that is skipped for the rest
  /// of the run, so that undo can move it all back.
  void note_moved_folder(const std::string& path, bool is_target);
  /// The user has renamed a root.
  void move_root(const std::string& from, const std::string& to);

  /// Call this before or when the command writes the file `path`.
  void note_written_file(const std::string& path, bool is_new);
  /// Stores what a full disk has kept it from storing before. Throws if it still cannot.
  void save();

 private:
  bool is_skipped(const std::string& folder);
  bool is_proven_cache(const std::string& folder);
  bool has_marker(const std::string& folder, const std::string& name);
  void distrust(const std::string& folder, const std::string& name);
  /// Reads what any run has added to the list of markers since the last call.
  void read_distrusted();

  const host::User& user_;
  const sys::Strings& roots_;
  std::string project_;
  Names names_;
  std::map<std::string, std::string> known_;  ///< The answers of around().
  std::set<std::string> moved_;
  std::unordered_set<std::string> distrusted_;
  std::string unsaved_;
  off_t distrusted_bytes_ = 0;
};

}  // namespace jail::changes::undo
