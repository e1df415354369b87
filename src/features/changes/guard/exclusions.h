// Keeps placeholders out of the user's `git status` and `git add -A`, and out of the way of their
// `git pull`, by listing them in the repository's info/exclude. The command is shown that file
// without them. It runs in the supervisor. The file is untrusted, since the command can write it.
#pragma once

#include <map>
#include <set>

#include "features/changes/guard/mount_point.h"

namespace jail::changes::guard {

class Exclusions {
 public:
  /// Whose git is to ignore a path: the user's for a placeholder, the command's for a removed file.
  enum class For { user, command };

  Exclusions(RunFolder& run, const Rules& rules, const Mounter& mounter, Recorder record)
      : run_(run), rules_(rules), mounter_(mounter), record_(std::move(record)) {}

  /// Call the first before a placeholder is made, and the second once it is gone.
  void add(const std::string& ignored, For whom);
  void remove(const std::string& ignored);
  /// The command is about to write `path`. If that is a file with a block, this gives it the real
  /// one until refresh(), and is true.
  bool lift(const std::string& path);
  void move(const std::string& from, const std::string& to);
  void refresh();

  /// Takes the run's lines out of every file.
  void clear();

 private:
  struct File {
    std::map<std::string, std::pair<For, std::string>> lines;  ///< By the ignored path.
    MountPoint point;
    std::string copy;
  };

  std::optional<std::string> replace_block(const std::string& path, const std::string& lines);
  void write(const std::string& path, File& file);

  RunFolder& run_;
  const Rules& rules_;
  const Mounter& mounter_;
  Recorder record_;
  std::map<std::string, File> files_;
  /// Those that the command has written. Undo would take a change to one for the user's.
  std::set<std::string> recorded_;
};

}  // namespace jail::changes::guard
