// Turns the writes that git makes for a command into changes of refs, reflogs and index entries. It
// runs in the supervisor and starts no process. The repository's files are untrusted.
#pragma once

#include <functional>
#include <memory>

#include "features/changes/undo/git_change.h"
#include "host/project.h"
#include "sandbox/monitor/write.h"

namespace jail::changes::undo {

/// It must be told of every write, in order. A write that it claims is not to be recorded as a
/// change to a file. It claims what git does to refs, reflogs and the index under its locks, new
/// objects, git's temporary files, and notes such as ORIG_HEAD. It leaves everything else, such as
/// `rm -rf .git`, the deletion of objects, and all of a repository that the run has made.
class GitRecorder {
 public:
  /// Gets the changes to append to the journal. net_git_changes() of them all is Record::git.
  using Sink = std::function<void(GitChanges)>;

  GitRecorder(const host::Project& project, Sink sink);
  ~GitRecorder();

  /// The command is blocked. This may be left out only for a write that makes a new name other
  /// than by rename. True if it claims the write.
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
