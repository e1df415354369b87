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
  Exclusions(RunFolder& run, const Rules& rules, const Mounter& mounter)
      : run_(run), rules_(rules), mounter_(mounter) {}

  /// Call the first before the placeholder is made, and the second once it is gone.
  void add(const std::string& placeholder);
  void remove(const std::string& placeholder);
  /// Gives the command the real info/exclude files at or beneath `path`, until refresh(). True if
  /// there are any.
  bool lift(const std::string& path);
  void move(const std::string& from, const std::string& to);
  void refresh();

  /// Takes the run's lines out of `file`.
  static void clear(const RunFolder& run, const std::string& file);

 private:
  struct File {
    std::map<std::string, std::string> lines;  ///< By the placeholder's path.
    MountPoint point;
    std::string copy;
  };

  void write(const std::string& path, File& file);

  RunFolder& run_;
  const Rules& rules_;
  const Mounter& mounter_;
  std::map<std::string, File> files_;
};

}  // namespace jail::changes::guard
