// Turns the writes that git makes for a command into changes of refs, reflogs and index entries. It
// runs in the supervisor and starts no process. The repository's files are untrusted.
#pragma once

#include <functional>
#include <memory>

#include "features/changes/undo/git_change.h"
#include "host/project.h"
#include "sandbox/monitor/write.h"

namespace jail::changes::undo {

/// It must be told of every write, in order. It *claims* the writes that it records itself or that
/// need no record, and the Recorder must not get those. They are git's changes to refs, reflogs and
/// the index under its locks, new objects, git's temporary files, and files such as ORIG_HEAD. It
/// does not claim `rm -rf .git`, the deletion of objects, or any write in a repository that the run
/// has made.
class GitRecorder {
 public:
  /// Gets the changes to append to the journal. net_git_changes() of them all is Record::git.
  using Sink = std::function<void(GitChanges)>;

  GitRecorder(const host::Project& project, Sink sink);
  ~GitRecorder();

  /// Call this before a write, while the command is blocked. It may be skipped for a write that
  /// only creates a name, unless that is a rename. True if it claims the write.
  bool before(const sandbox::monitor::Write& write);
  /// True if it claims the write, as before() has if that was called.
  bool after(const sandbox::monitor::Write& write, bool succeeded);
  /// Gives the sink what is still pending, when the command has ended.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace jail::changes::undo
