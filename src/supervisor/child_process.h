// Owns a helper process of the supervisor, such as the screen model or a host command. It runs in
// the supervisor, and the caller is responsible for what it starts.
#pragma once

#include <sys/types.h>

#include "sys/process.h"

namespace jail::supervisor {

/// A child of the supervisor's, on the host and in a session of its own, so that no terminal's
/// signals reach it. It is killed when this is destroyed.
class ChildProcess {
 public:
  explicit ChildProcess(sys::Spawn how);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  pid_t pid() const { return pid_; }
  bool has_ended() const;
  /// Waits for its end, and returns the wait status.
  int wait();

 private:
  pid_t pid_ = 0;
};

}  // namespace jail::supervisor
