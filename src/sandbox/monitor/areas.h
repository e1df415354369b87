// Tells which kind of folder a path of the jail lies in, and whether the supervisor wants to know
// of a write there. The write monitor asks for each call. Its lists come from the supervisor and
// are trusted; the paths are the command's.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <unordered_set>

#include "plan/launch_spec.h"
#include "sandbox/monitor/protocol.h"
#include "sandbox/monitor/resolve.h"

namespace jail::sandbox::monitor {

/// The host's files and folders that the command can write, directly or in a draft.
sys::Strings watched_folders(const plan::LaunchSpec& spec);

struct Area {
  enum class Kind {
    outside,  ///< The command may write nothing here but devices and the files of /proc.
    own,      ///< The private home or a temporary folder.
    watched,
  };
  Kind kind = Kind::outside;
  std::string root;
};

class Areas {
 public:
  /// Call this in the jail, before the command starts.
  explicit Areas(const plan::LaunchSpec& spec);

  void add(const Watch& watch) { roots_.push_back({Area::Kind::watched, watch.path}); }
  void set(const Interest& interest);
  void add(const Unrecorded& unrecorded);
  /// Forgets the unrecorded folders at or beneath `top`.
  void forget_unrecorded(const std::string& top);

  Area around(const Place& place, const std::string& path) const;
  /// True if renaming `path` would move a watched folder, which is known by its path.
  bool holds_watched(const std::string& path) const;
  /// True if the Interest names `path`, or if its folder has not had a write for a while.
  bool names(const std::string& path);
  /// Like names(), but it does not count as a write in that folder.
  bool would_name(const std::string& path);
  /// The command has made this folder, so the supervisor has nothing to learn from it.
  void note_new_folder(const std::string& path) { seen_folders_.insert(path); }
  /// Without mounts, a watched folder's path changes when the user renames it. This gives `path`
  /// as it was at the start.
  std::string original_path(const std::string& path) const;
  /// True if the supervisor keeps a record of writes to `path`, for undo.
  bool records(const std::string& path) const;

 private:
  class NameSet {
   public:
    NameSet() = default;
    explicit NameSet(const sys::Strings& patterns);
    bool contains(const std::string& name) const;

   private:
    std::unordered_set<std::string> literals_;
    sys::Strings patterns_;
  };

  std::vector<Area> roots_;
  std::vector<std::pair<std::string, sys::Fd>> movable_;
  std::set<uint64_t> own_mounts_;
  std::unordered_set<std::string> seen_folders_;
  std::chrono::steady_clock::time_point seen_until_;
  bool everything_ = true;
  bool records_ = false;
  NameSet names_;
  NameSet folders_;
  /// The folder of the last path, and whether `folders_` has any name in it.
  std::pair<std::string, bool> last_folder_;
  sys::Strings unrecorded_;
};

}  // namespace jail::sandbox::monitor
