// Reports which names were made or written in many folders, with fanotify. Any process may use it.
// Whoever can write the folders chooses the names, and can cause any number of events.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "sys/fd.h"

namespace jail::sys {

/// fanotify needs no privilege for this, and its marks have a quota of their own, so they take
/// nothing from the inotify watches of the user's editor.
class FolderEvents {
 public:
  /// The kernel merges the events for one name, so several flags may be set.
  struct Event {
    std::string path;
    bool is_folder = false;
    bool is_created = false;
    bool is_moved_in = false;
    bool is_closed = false;  ///< After it was open for writing.
    bool is_by_this_process = false;
  };
  struct Batch {
    std::vector<Event> events;
    bool has_overflowed = false;  ///< Events were lost.
  };

  /// Watches the open `folder`, and reports its entries beneath `path` from now on. False if the
  /// kernel or the filesystem cannot do that, or the user's quota is used up.
  bool add(int folder, const std::string& path);
  /// -1 until the first call of add().
  int fd() const { return group_.get(); }
  /// Never waits.
  Batch read();
  /// Stops watching once the caller has closed the result, which takes the kernel some 10 ms.
  Fd release() { return std::move(group_); }

 private:
  Fd group_;
  /// The watched folders' paths. The key is the filesystem id and file handle that an event
  /// carries.
  std::unordered_map<std::string, std::string> paths_;
};

}  // namespace jail::sys
