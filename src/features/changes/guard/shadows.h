// The command's own versions of guarded files, from its first write to the end of the run. What is
// harmless is passed on to the host, and the rest is held for review. The supervisor runs it, or a
// later jail process for a run that was killed. The versions are untrusted.
#pragma once

#include <map>
#include <set>

#include "features/changes/guard/judge.h"
#include "features/changes/guard/settlement.h"
#include "features/changes/guard/view.h"

namespace jail::changes::guard {

class Shadows {
 public:
  /// `problems` gets what goes wrong outside any call of the command's.
  Shadows(RunFolder& run, Judge& judge, View& view, Recorder record, sys::Strings& problems)
      : run_(run), judge_(judge), view_(view), record_(std::move(record)), problems_(problems) {}

  /// For a run that was killed.
  void load();

  /// Null if the path has no shadow. A change that the user has made to the host's file is merged
  /// in first.
  const Shadow* find(const std::string& path);
  /// True if the command has removed this file or folder, though it can still see it.
  bool is_removed(const std::string& path) const;
  /// What the command has at `path`.
  Version version_at(const std::string& path);

  /// Gives the command `version` at `path`.
  void put(const std::string& path, Role role, const Version& version);
  /// Opens the command's version with the flags of open(2). `mode` is for a new file.
  sys::Fd open(const std::string& path, Role role, int flags, mode_t mode);
  /// False if the mode can be given to the host's own file.
  bool change_mode(const std::string& path, Role role, mode_t mode);
  /// Mounts a copy over `path` if the command must not see the host's own file.
  void cover(const std::string& path);

  bool has(const std::string& path) const { return shadows_.contains(path); }
  bool has_any_in(const std::string& folder) const;
  sys::Strings paths_in(const std::string& folder) const;
  void note_made_folder(const std::string& path);
  /// True if `folder` has removed files beneath it, and nothing else.
  bool holds_only_removed(const std::string& folder) const;
  /// For such a folder: the first makes it count as removed while the removals stay held, and the
  /// second removes the files on the host.
  void remove_folder(const std::string& folder) { removed_folders_.insert(folder); }
  void pass_removals_in(const std::string& folder);
  /// Call this before a guarded file leaves with an ordinary folder.
  void note_departure(const std::string& path);
  void move(const std::string& from, const std::string& to);

  /// A ref has moved, which may explain a removal.
  void note_history_moved() { has_history_moved_ = true; }
  /// Judges the files that the command has closed: all of them, or only git's own.
  void catch_up(bool only_gits);
  void follow_host();
  bool has_open_files() const {
    return !open_.empty() || (has_history_moved_ && !shadows_.empty());
  }
  size_t size() const { return shadows_.size(); }

  /// Once the command has ended: passes on what may be, holds the rest, and returns all that the
  /// run holds.
  std::vector<Change> finish();

 private:
  using Map = std::map<std::string, Shadow>;

  Shadow* follow(const std::string& path);
  Shadow& begin(const std::string& path, Role role, const Version& before);
  /// A shadow that `is_new` is dropped if this fails, or it would stand for a removal.
  void show(Shadow& shadow, const Version& version, bool is_new);
  void drop(Shadow& shadow);
  void judge_again(Shadow& shadow);
  /// Gives the host the harmless part of the change, and returns `before` with that part.
  Version pass_on(const std::string& path, Role role, const Version& before, const Version& after);
  void put_back(const Shadow& departed, std::vector<Shadow>& standing);
  void prune_folders(const std::string& path, const std::string& made_from);
  std::optional<Change> settle(const Shadow& shadow, bool may_pass);
  std::pair<Map::const_iterator, Map::const_iterator> beneath(const std::string& folder) const;
  void note_not_held(const std::string& path, const sys::Error& error);
  bool attempt(const std::function<void()>& step);

  RunFolder& run_;
  Judge& judge_;
  View& view_;
  Recorder record_;
  sys::Strings& problems_;
  Map shadows_;
  std::vector<Shadow> lapsed_;  ///< Those whose file the user has changed since.
  Map departed_;                ///< See Shadow::left_with.
  std::set<std::string> open_;  ///< Paths that may have to be judged again at any time.
  std::set<std::string> made_folders_;
  std::set<std::string> removed_folders_;
  uint64_t next_id_ = 0;
  bool has_history_moved_ = false;
};

}  // namespace jail::changes::guard
