// A file of the host's with a private one mounted over it in the jail. It runs in the supervisor.
// The user may rename, replace or edit the host's file at any time.
#pragma once

#include <sys/stat.h>

#include <string>

#include "features/changes/guard/view.h"

namespace jail::changes::guard {

class MountPoint {
 public:
  /// Holds on to the host's `file`, which is empty if there is none.
  explicit MountPoint(sys::Fd file = {});
  static MountPoint at(const std::string& path);

  /// True if `path` still leads to the file. The kernel drops a mount when it does not.
  bool is_at(const std::string& path) const;
  /// True if it does, and the file has not changed since note_state().
  bool is_unchanged(const std::string& path) const;
  void note_state();
  bool exists() const { return static_cast<bool>(file_); }
  bool is_placeholder() const;
  bool is_mounted() const { return depth_ > 0; }
  /// Where the file is now; "" if it has been removed.
  std::string location() const;

  /// Throws with EEXIST if the user has replaced the file.
  void mount(const Mounter& mounter, const std::string& source);
  void unmount(const Mounter& mounter);

 private:
  sys::Fd file_;
  struct stat noted_ {};
  int depth_ = 0;
};

}  // namespace jail::changes::guard
