// What a feature implements in order to decide and record the command's writes. It runs in the
// supervisor, on the seccomp listener's thread, with paths that the command has chosen.
#pragma once

#include "sandbox/monitor/protocol.h"

namespace jail::sandbox::monitor {

/// No two methods are called at once. If one throws, the write fails, or else the run ends.
class WriteHandler {
 public:
  virtual ~WriteHandler() = default;

  /// The command can write this file or folder of the host's from now on.
  virtual void add_folder(const std::string& path) = 0;
  /// The paths lie in folders that were added.
  virtual Verdict decide(const Question& question) = 0;
  /// Returns a folder in which no more results are wanted, or "".
  virtual std::string note(const Result& result) = 0;

  /// When catch_up() is next due: as soon as `fd` is readable, or after `timeout` milliseconds
  /// without any message. Either may be -1.
  struct Wait {
    int fd = -1;
    int timeout = -1;
  };
  virtual Wait next_wait() = 0;
  /// Does work that was put off. It is also called before the command executes a program, if the
  /// supervisor is notified of that.
  virtual void catch_up(bool is_idle) = 0;
};

}  // namespace jail::sandbox::monitor
