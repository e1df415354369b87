// Keeps every searched folder watched during a run, and lists those in which something may have
// been missed: a folder that is new, one that cannot be watched, and all of them after the kernel
// has lost events. The supervisor runs it. The folders are untrusted, so no symlink is followed.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>

#include "ipc/background_close.h"
#include "sys/files.h"
#include "sys/folder_events.h"

namespace jail::secret_files {

/// The time as the kernel puts it into a file's ctime, in nanoseconds.
int64_t file_time_now();

/// Each path is the one that the file would have had at the start of the run. The user may have
/// renamed its root since.
class WatchedFolders {
 public:
  using Clock = std::chrono::steady_clock;

  class Visitor {
   public:
    virtual ~Visitor() = default;
    /// May remove from `entries` the folders that are not to be watched, and the files whose names
    /// are of no interest.
    virtual void filter(const std::string& path, std::vector<sys::Entry>& entries) = 0;
    /// A file that may have changed without an event.
    virtual void visit(const std::string& path) = 0;
  };

  explicit WatchedFolders(Visitor& visitor) : visitor_(visitor) {}

  /// Watches the tree at `path`, and visits each file whose ctime is `since` or later. False if it
  /// is a root already, or is missing.
  bool add_root(const std::string& path, int64_t since);
  /// Queues a folder that has appeared. Unless `is_urgent`, it is listed only after release().
  void add_new(const std::string& path, bool is_urgent);
  bool has_deferred() const { return !deferred_.empty(); }
  void release();

  sys::Fd open(const std::string& path, int flags) const;

  int fd() const { return events_.fd(); }
  std::vector<sys::FolderEvents::Event> read_events();
  /// When work() next has something to do.
  Clock::time_point due() const;
  /// Lists one folder at most, so that events need not wait.
  void work();
  void poll_now() { next_poll_ = {}; }
  void stop() { ipc::close_in_background(events_.release()); }

 private:
  struct Listing {
    std::string path;
    int64_t since = 0;
    /// Its parent has changed, so it may have been moved there with old files in it.
    bool may_be_new = false;
    /// The folders in it are watched or polled already, unless they are new.
    bool is_poll = false;
  };

  void list(Listing listing);
  const std::pair<const std::string, sys::Fd>* root_of(const std::string& path) const;

  Visitor& visitor_;
  sys::FolderEvents events_;
  std::map<std::string, sys::Fd> roots_;
  std::deque<Listing> queue_;
  std::deque<Listing> deferred_;
  std::map<std::string, int64_t> unwatched_;  ///< With the time of the last listing.
  Clock::time_point next_poll_;
  int64_t complete_until_ = file_time_now();  ///< Every event before this has been read.
};

}  // namespace jail::secret_files
