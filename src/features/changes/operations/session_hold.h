// Keeps a live session paused while its files are copied for a fork or a snapshot. The caller's
// process runs it. The session's supervisor is the user's own, and is trusted.
#pragma once

#include "supervisor/session/client.h"
#include "sys/fd.h"

namespace jail::changes {

/// The supervisor ends the pause when the connection closes, so also if this process is killed. A
/// session that the user has paused stays so.
class SessionHold {
 public:
  enum class Copy { files, processes };

  /// Takes over the client's connection. Throws if the session cannot be copied in that way.
  SessionHold(supervisor::Client& client, Copy copy);
  SessionHold(const SessionHold&) = delete;
  SessionHold& operator=(const SessionHold&) = delete;
  /// Waits until the supervisor has ended this hold.
  ~SessionHold();

 private:
  sys::Fd connection_;
};

}  // namespace jail::changes
