// Records the command's writes to files and folders for undo, as the write monitor reports them: it
// keeps old content just before it is first changed, and notes what each write has left. It runs in
// the supervisor. The paths and the files are untrusted, so no symlink is followed.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "features/changes/undo/open_files.h"
#include "features/changes/undo/skipped_folders.h"
#include "features/changes/undo/tracker.h"
#include "sandbox/monitor/write.h"
#include "sys/error.h"

namespace jail::changes::undo {

class Recorder {
 public:
  using Write = sandbox::monitor::Write;
  /// Is called when the content at `path` cannot be kept. If it throws, the write is refused.
  using OnLoss = std::function<void(const std::string& path, const sys::Error& cause)>;

  /// `skipped` must outlive this.
  Recorder(const RunFolder& folder, uint64_t budget, SkippedFolders& skipped, OnLoss on_loss)
      : tracker_(folder, budget), skipped_(skipped), on_loss_(std::move(on_loss)) {}

  /// Call this before a write, while the command is blocked. It may be skipped for a write that
  /// only creates a name, unless that is a rename. `shadowed` are the sorted paths in a renamed
  /// folder at which the guard will put the host's version back. What is there now is the
  /// command's, and must never be restored.
  void before(const Write& write, const sys::Strings& shadowed);
  void after(const Write& write, bool succeeded);
  /// Records what `change` does to `path`, which it may do in place.
  void replace(const std::string& path, bool was_missing, const std::function<void()>& change);
  void note(const GitChanges& changes);
  /// The user has renamed a recorded folder.
  void move_root(const std::string& from, const std::string& to);

  /// True between a before() that has noted something and its after().
  bool is_writing() const { return is_writing_; }

  /// See OpenFiles.
  int fd() const { return is_writing_ ? -1 : open_files_.fd(); }
  int timeout() const { return is_writing_ ? -1 : open_files_.timeout(); }
  void catch_up(bool is_idle);

  /// After the command has ended.
  RunState finish();

 private:
  struct Move {
    std::string from;  ///< "" if it lies in a skipped folder.
    std::string to;    ///< The same.
    Version version;
    bool is_open = false;
  };

  bool is_recorded(const std::string& path);
  Version look(const std::string& path);
  History& visit(const std::string& path);
  /// Visits the names that the run has seen a file under, and returns them.
  sys::Strings visit_names(const std::string& path);
  void keep(const std::string& path, bool is_name_going);
  void set(const std::string& path, Version after, bool is_open);

  void prepare(const Write& write);
  void prepare_open(const std::string& path);
  void prepare_removal(const std::string& path);
  void prepare_chmod(const Write& write);
  void prepare_rename(const Write& write, const sys::Strings& shadowed);
  void list_moves(const std::string& from, const std::string& to, const sys::Strings& shadowed,
                  std::vector<Move>& moves);
  void note_new_name(const Write& write);
  void note_modes();

  /// Writes the journal before a write is made.
  void announce(const std::string& path);
  void end_write(bool succeeded, bool was_opened);
  /// Writes the journal if the disk has room. What is in memory is enough unless jail is killed.
  void try_to_flush();

  Tracker tracker_;
  OpenFiles open_files_{tracker_};
  SkippedFolders& skipped_;
  OnLoss on_loss_;
  std::map<uint64_t, std::set<std::string>> names_;  ///< Of files with hard links, by inode.
  // The write that is under way.
  bool is_writing_ = false;
  sys::Strings changed_;
  sys::Strings renamed_;  ///< By move_root(), meanwhile.
  uint64_t linked_ = 0;   ///< The content that was kept by a hard link.
};

}  // namespace jail::changes::undo
