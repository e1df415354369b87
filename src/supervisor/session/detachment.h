#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "sandbox/inheritance.h"
#include "sys/fd.h"
#include "terminal/screen.h"

namespace jail::supervisor {

/// Splits jail into the caller's process and a supervisor that will outlive it. The supervisor
/// keeps the caller's terminal until the command has started, so it can ask and fail as usual.
class Detachment {
 public:
  /// Forks, and returns in both. With `viewer`, the caller is attached from the first byte on.
  explicit Detachment(bool viewer);

  bool is_caller() const { return supervisor_ != 0; }
  /// The stream between the session and its first viewer, if it has one.
  sys::Fd take_viewer() { return std::move(viewer_); }

  /// For the caller: the session's id, once its command runs. Ends as the supervisor does if that
  /// never happens.
  std::string await_start();

  // For the supervisor.
  /// The command has a terminal of its own and nothing of the caller's.
  static sandbox::Inheritance inheritance(const sandbox::Inheritance& callers);
  terminal::Size size() const { return size_; }
  /// Lets go of the caller. jail's own messages go to `messages` from here on.
  void leave(const std::string& id, const sys::Fd& messages);
  bool has_left() const { return !link_; }

 private:
  terminal::Size size_;
  pid_t supervisor_ = 0;
  sys::Fd link_;
  sys::Fd viewer_;
};

}  // namespace jail::supervisor
