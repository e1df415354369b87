#pragma once

#include <memory>
#include <optional>

#include "sandbox/covers.h"
#include "session/drafting.h"
#include "session/part.h"
#include "session/undo_point.h"
#include "workspace/guard/guard.h"

namespace jail::session {

/// Looks after the host's files through one run: hides the project's secrets, guards what the host
/// runs by itself, and keeps both up while the host goes on changing files. It also has the project
/// recorded, or put beneath a draft.
class Protection {
 public:
  /// Before the plan is made, to which it adds. May ask the user.
  explicit Protection(Setup& setup);
  ~Protection();

  std::unique_ptr<Part> start(const Stage& stage);
  /// Once every process in the jail is gone. Reports, and may ask the user.
  void finish(Outcome& outcome);

 private:
  class Watcher;

  void settle_guard(Outcome& outcome);

  const Setup& setup_;
  std::optional<workspace::guard::Guard> guard_;
  std::optional<UndoPoint> undo_point_;
  std::optional<Drafting> drafting_;
  /// The last hold on the jail's mounts, which take a while to go.
  sandbox::Covers::Handles mounts_;
  std::set<std::string> renewed_;
  std::set<std::string> went_missing_;
};

}  // namespace jail::session
