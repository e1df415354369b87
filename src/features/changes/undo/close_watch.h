// Tells the recorder when a file that the command has open for writing is closed or written to. It
// runs in the supervisor. The files are untrusted, but nothing here reads them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sys/fd.h"

namespace jail::changes::undo {

class CloseWatch {
 public:
  /// Readable when there are events. It is -1 until the first watch(), because closing an inotify
  /// descriptor takes longer than a short run.
  int fd() const { return inotify_.get(); }

  /// Watches the open `file` under the name `path`. With `writes`, each write to it is an
  /// event too. False if the kernel's limits allow no more watches.
  bool watch(int file, const std::string& path, bool writes);
  void forget(const std::string& path);

  struct Event {
    std::string path;
    bool is_close = false;
  };
  /// Does not wait.
  std::vector<Event> take_events();

 private:
  sys::Fd inotify_;
  std::map<std::string, int> watches_;
  std::multimap<int, std::string> paths_;  ///< A file's hard links share one watch.
};

}  // namespace jail::changes::undo
