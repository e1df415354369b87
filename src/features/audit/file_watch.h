#pragma once

#include <functional>
#include <map>
#include <string>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::audit {

/// Follows the changes in a tree with inotify. It follows no link.
class FileWatch {
 public:
  /// `path` counts from the root. `change` is "added", "changed" or "deleted", or "unwatched"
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
