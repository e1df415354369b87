// Tells the files that the command has written from those of the user, during a run. The supervisor
// runs it. The kernel's events do not say who caused them, so it goes by what the write monitor
// announces. The command chooses those paths, but can only claim a file that it could write.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>

#include "sandbox/monitor/announcements.h"
#include "sys/text.h"

namespace jail::secret_files {

class Authors {
 public:
  /// Only the files for which `matters` is true are kept track of.
  explicit Authors(std::function<bool(const std::string&)> matters)
      : matters_(std::move(matters)) {}

  sandbox::monitor::Announcer announcer() { return announcements_.announcer(); }
  int fd() const { return announcements_.fd(); }
  /// Reads the write monitor's pending announcements.
  void catch_up();
  /// `listener` gets each announcement too.
  void also_tell(std::function<void(const sandbox::monitor::Write&)> listener) {
    listener_ = std::move(listener);
  }
  /// True if the monitor was writing `path`, or a folder above it, at the last catch_up().
  bool is_being_written(const std::string& path) const;
  /// True if there have been announcements since the last call.
  bool take_news() { return std::exchange(has_news_, false); }
  /// The files that the command has written. The user may have changed some of them since.
  sys::Strings paths();

  /// True if the command has written the file at `path`, and nobody has changed it since. `file` is
  /// that file, open for reading if it can be, and `info` its state before the last catch_up().
  /// Call this after each event for a path that matters, since a change counts as the user's only
  /// once the command has been seen to close the file.
  bool is_commands_file(const std::string& path, int file, const struct stat& info);
  /// The paths that the command has written since the last call.
  sys::Strings take_written() { return std::exchange(written_, {}); }
  /// True for a file of the command's that has not yet been seen closed.
  bool is_open(const std::string& path) const;
  /// Counts `path` as the command's, such as a file that the guard has written for it.
  void claim(const std::string& path);
  /// Stops counting `path` as the command's.
  void forget(const std::string& path) { files_.erase(path); }

  /// True if the command has made or renamed this folder since the last forget_folders().
  bool is_commands_folder(const std::string& path) const;
  void forget_folders() { folders_.clear(); }

 private:
  /// What the command has left at a path.
  struct Left {
    bool is_closed = false;
    ino_t inode = 0;  ///< 0 until it has been looked at.
    off_t size = 0;
    int64_t modified = 0;
  };

  void take(const sandbox::monitor::Write& write);
  void prune();
  void move_folder(const std::string& from, const std::string& to);

  std::function<bool(const std::string&)> matters_;
  std::function<void(const sandbox::monitor::Write&)> listener_;
  sandbox::monitor::Announcements announcements_;
  std::map<std::string, Left> files_;
  std::set<std::string> folders_;
  sys::Strings written_;
  size_t tested_count_ = 0;
  bool has_news_ = false;
};

}  // namespace jail::secret_files
