// Decides which folders undo does not record: those that the user lists, and those that are proven
// to be caches. It runs in the supervisor. The folders are untrusted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "features/changes/undo/cache_markers.h"
#include "sys/text.h"

namespace jail::changes::undo {

class SkippedFolders {
 public:
  struct Names {
    sys::Strings skip;     ///< Skipped without proof.
    sys::Strings include;  ///< Never skipped.
  };

  /// `roots` are the folders that are recorded. It and `markers` must outlive this.
  SkippedFolders(CacheMarkers& markers, const sys::Strings& roots, std::string project, Names names)
      : markers_(markers), roots_(roots), project_(std::move(project)), names_(std::move(names)) {}

  /// The outermost skipped folder that is or holds `folder`, or "". The answer stays the same until
  /// the folder is renamed or forgotten, even if its proof is deleted.
  const std::string& around(const std::string& folder);
  /// The folder is gone, or new.
  void forget(const std::string& folder) { known_.erase(folder); }
  /// The command renames a folder from or to `path`. Nothing beneath that is skipped for the rest
  /// of the run, so that undo can move it all back.
  void note_moved_folder(const std::string& path);
  /// The user has renamed a root.
  void move_root(const std::string& from, const std::string& to);

 private:
  bool is_skipped(const std::string& folder);

  CacheMarkers& markers_;
  const sys::Strings& roots_;
  std::string project_;
  Names names_;
  std::map<std::string, std::string> known_;  ///< The answers of around().
  std::set<std::string> moved_;
};

}  // namespace jail::changes::undo
