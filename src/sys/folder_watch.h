#pragma once

#include <map>
#include <string>

#include "sys/loop.h"
#include "sys/signals.h"

namespace jail::sys {

/// Tells when any of some folders has changed, without saying which. It is dnotify, because closing
/// an inotify descriptor takes longer than a whole run. Make it before any thread: it uses SIGIO.
class FolderWatch {
 public:
  FolderWatch(Loop& loop, Callback changed);

  /// Throws, with the cause and the fix, if the kernel has no dnotify.
  static void require_dnotify();

  /// Watches for names that come and go, and with `writes` for changes to files. A folder that is
  /// missing, or watched already, is passed over.
  void add(int dir, const std::string& path, bool writes);

 private:
  void read_signals();

  SignalReader signals_;
  Watch watch_;
  Callback changed_;
  std::map<std::string, Fd> folders_;
};

}  // namespace jail::sys
