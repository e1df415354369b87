// The session or snapshot that a fork or a new snapshot is copied from. The caller's process runs
// it. The stored options are the user's own; the files are not trusted.
#pragma once

#include <optional>
#include <string>

#include "features/changes/operations/selection.h"
#include "features/changes/operations/session_hold.h"
#include "plan/saved_request.h"

namespace jail::changes {

/// A session or snapshot that is about to be copied. A live session is paused while this exists.
class Source {
 public:
  Source(const Selection& selection, const std::string& word);

  /// Its draft or snapshot; empty if its files are the host's.
  const std::vector<Work>& picked() const { return picked_; }
  const undo::Launch& launch() const { return launch_; }
  /// Rebuilds the request that started it, with the directory that it was started in.
  plan::RestoredRequest restore_request() const;
  /// As draft::State::start; "" unless it is a draft.
  const std::string& start() const { return start_; }
  /// The folder of a session's private home, or "".
  std::string home() const;
  /// The folder with its system layers, which need not exist.
  std::string system_layers() const;

 private:
  const Selection& selection_;
  std::vector<Work> picked_;
  undo::Launch launch_;
  sys::Strings live_argv_;  ///< From the running session, if the stored ones lack a secret.
  std::string own_home_;
  std::string start_;
  std::optional<SessionHold> hold_;
};

/// Throws unless `name` can be given to a new draft or snapshot.
void require_free(const Selection& selection, const std::string& name);

}  // namespace jail::changes
