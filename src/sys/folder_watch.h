// Watches folders for changes, on the supervisor's event loop. A command can cause any number of
// events, but they carry no data: not even the name of what changed.
#pragma once

#include <map>
#include <string>

#include "sys/loop.h"
#include "sys/signals.h"

namespace jail::sys {

/// Calls back when any watched folder has changed, without saying which. It uses dnotify, because
/// closing an inotify descriptor takes longer than a whole run. Construct it before any thread
/// starts, as it has to block SIGIO.
class FolderWatch {
 public:
  FolderWatch(Loop& loop, Callback changed);

  /// Throws, with the cause and the fix, if the kernel has no dnotify.
  static void require_dnotify();

  /// Watches for entries that are created, deleted or renamed, and with `writes` also for changes
  /// to files. A folder that is missing, or watched already, is ignored.
  void add(int dir, const std::string& path, bool writes);

 private:
  void read_signals();

  SignalReader signals_;
  Watch watch_;
  Callback changed_;
  std::map<std::string, Fd> folders_;
};

}  // namespace jail::sys
