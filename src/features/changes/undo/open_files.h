// Notes what the command has left in a file as soon as it closes it, so that later edits are known
// to be someone else's. It runs in the supervisor, between the command's writes. The files are
// untrusted, and are only copied.
//
// A few files are watched and copied at once. In a burst, such as `tar -x`, each is looked at when
// the next has been opened, and copied when the command pauses. Time decides only when that is.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "features/changes/undo/close_watch.h"
#include "features/changes/undo/tracker.h"
#include "sys/text.h"

namespace jail::changes::undo {

/// No method may be called while a write is under way, that is between before() and after().
class OpenFiles {
 public:
  explicit OpenFiles(Tracker& tracker) : tracker_(tracker) {}

  /// One write has changed what is at `paths`, in this order. `was_opened` says that it gave the
  /// command a descriptor.
  void note(const sys::Strings& paths, bool was_opened);
  /// Does a little of the waiting work. Call it before note(), once for each write.
  void keep_up();
  /// Looks at each file that may have been closed.
  void check_waiting();

  /// catch_up() is due when fd() is readable, or after timeout() milliseconds without a write.
  int fd() const { return watch_.fd(); }
  int timeout() const;
  void catch_up(bool is_idle);

  /// The command has ended, so any writer that a file still has is someone else.
  void finish();

 private:
  enum class Reason { opened, closed, pause };

  /// The descriptors for writing that the command has on a file.
  struct Opens {
    uint64_t inode = 0;
    int count = 0;
    bool is_complete = false;  ///< False if the file may have been opened before it was recorded.
  };

  void forget(const std::string& path);
  void check(const std::string& path, Reason reason);
  bool is_closed(const std::string& path, int file, Reason reason);
  /// True if the file has been closed as often as the command has opened it.
  bool count_close(const std::string& path);
  void close(const std::string& path, const Version& left, int file);
  void copy(const std::string& path, int file = -1);
  void copy_some();
  /// Counts one more file, with `bytes` to copy. True if there have been too many lately.
  bool is_in_burst(uint64_t bytes);

  Tracker& tracker_;
  CloseWatch watch_;
  std::deque<std::string> unchecked_;  ///< Open, and not watched.
  std::set<std::string> written_;      ///< Open, and to be looked at again in the next pause.
  std::set<std::string> uncopied_;     ///< Closed.
  std::map<std::string, Opens> opens_;
  bool is_paused_ = false;
  std::chrono::steady_clock::time_point period_end_;
  uint64_t cost_in_period_ = 0;
};

}  // namespace jail::changes::undo
