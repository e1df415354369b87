// Reports changes to the project's files for the audit log, with inotify. It runs in the
// supervisor. The command writes the tree, so no symlink is followed and each read is bounded.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::audit {

class FileWatch {
 public:
  /// `path` is relative to the root. `change` is "added", "changed" or "deleted", or "unwatched"
  /// for a folder in which changes may have been missed.
  using Report = std::function<void(const std::string& path, const char* change)>;

  /// Folders with a name in `skipped` are not entered. Throws sys::Error.
  FileWatch(std::string root, sys::Strings skipped, Report report);

  int fd() const { return inotify_.get(); }
  /// Reports what has happened so far. Never waits.
  void read();

 private:
  void enter(const std::string& folder, bool is_new);
  void take(int watch, uint32_t mask, const std::string& name);

  std::string root_;
  sys::Strings skipped_;
  Report report_;
  sys::Fd inotify_;
  std::map<int, std::string> folders_;
  std::string just_created_;
};

}  // namespace jail::audit
