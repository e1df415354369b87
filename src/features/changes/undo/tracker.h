// The histories of the paths that one run has written, with their journal and their kept contents.
// It runs in the supervisor, for the Recorder. The paths and the files are untrusted.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/undo/journal.h"
#include "features/changes/undo/kept_files.h"

namespace jail::changes::undo {

class Tracker {
 public:
  Tracker(const RunFolder& folder, uint64_t budget) : journal_(folder), kept_(folder, budget) {}

  KeptFiles& kept() { return kept_; }
  Journal& journal() { return journal_; }
  RunState& state() { return state_; }
  /// Null if the run has not written `path`.
  History* find(const std::string& path);

  /// Returns the history of `path` just before the command changes it. `now` is what is there. If
  /// someone else has changed it since the command last did, a new stretch begins.
  History& visit(const std::string& path, Version now);
  /// Records what the write leaves at a path that visit() has been called for.
  void set(const std::string& path, Version after, bool is_open);
  /// Returns `seen` with a new content number, for a file that the command has written.
  Version written(Version seen);

  /// Gives every path another name. The journal must be rewritten afterwards.
  void rename_paths(const std::function<std::string(const std::string&)>& renamed);

  /// commit() keeps what set() has done since the last call of either, and roll_back() reverts it.
  void commit();
  void roll_back();
  /// True if roll_back() would concern something that was there before the run.
  bool has_changed_old_paths() const;

 private:
  void begin_stretch(History& history, Version now, size_t max_earlier);

  struct Replaced {
    std::string path;
    Version after;
    bool is_open = false;
  };

  RunState state_;
  Journal journal_;
  KeptFiles kept_;
  std::vector<Replaced> replaced_;
  std::vector<std::string> begun_;  ///< The paths whose history visit() has begun.
  std::vector<uint64_t> moved_;     ///< The contents that set() has given to a path.
};

}  // namespace jail::changes::undo
