// The append-only file in which the supervisor notes a run's changes as they are made. Another jail
// process reads it while the run lasts, or after it was killed. jail wrote it, but a command chose
// the paths, and its end may be cut off.
#pragma once

#include <string>
#include <vector>

#include "features/changes/undo/git_change.h"
#include "features/changes/undo/history.h"
#include "host/relocation.h"
#include "sys/fd.h"

namespace jail::changes::undo {

/// All that a run has done so far.
struct RunState {
  Histories files;
  GitChanges git;
};

class Journal {
 public:
  /// The file is created when there is something to write.
  explicit Journal(RunFolder folder) : folder_(std::move(folder)) {}

  /// Replaces any earlier note for `path`.
  void note(const std::string& path, const History& history);
  void note(const GitChanges& changes);
  /// Marks the notes since the last flush() as a write that is about to be made. If the journal
  /// ends with them and `path` still has `old`, read() drops them.
  void predict(const std::string& path, const Version& old);
  /// Throws if the disk is full. Nothing is lost then: the next call writes the rest.
  void flush();

  /// True if most of the file is about paths that were noted again later.
  bool is_mostly_stale(size_t paths) const;
  /// Replaces the file by one that holds just `state`.
  void rewrite(const RunState& state);

  /// Empty if `folder` has no journal.
  static RunState read(int folder, const host::Relocation& today);

 private:
  struct Note {
    std::string path;
    History history;

    void fields(auto& codec) { codec(path, history); }
  };
  /// One entry of the journal. An entry that was cut off is ignored as a whole.
  struct Step {
    std::vector<Note> notes;
    GitChanges git;
    std::string witness;  ///< The arguments of predict().
    Version old;

    void fields(auto& codec) { codec(notes, git, witness, old); }
  };

  RunFolder folder_;
  sys::Fd file_;
  Step step_;
  std::string unwritten_;
  size_t notes_ = 0;
};

}  // namespace jail::changes::undo
