// The link from a detached session's supervisor to the process that started it. That process is the
// user's own and is trusted. start_detached.h has both sides of the start.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "sys/fd.h"
#include "terminal/screen.h"

namespace jail::supervisor {

/// The supervisor keeps the standard streams that it was started with until the command runs, so it
/// can ask and fail as usual.
class Detachment {
 public:
  /// `announce` gives the session's id to the caller.
  Detachment(terminal::Size size, sys::Fd viewer, std::function<void(const std::string&)> announce)
      : size_(size), viewer_(std::move(viewer)), announce_(std::move(announce)) {}

  /// The size of the command's terminal.
  terminal::Size size() const { return size_; }
  /// The stream to the session's first viewer, if it has one.
  bool has_viewer() const { return static_cast<bool>(viewer_); }
  sys::Fd take_viewer() { return std::move(viewer_); }
  /// Lets go of the caller. jail's own messages go to `messages` from here on.
  void leave(const std::string& id, const sys::Fd& messages);
  bool has_left() const { return !announce_; }
  /// The caller may be waiting for one of its pipes to close, or be holding a lock. Call this once
  /// the profiles have been read, since one may come through such a pipe.
  static void close_inherited_descriptors();

 private:
  terminal::Size size_;
  sys::Fd viewer_;
  std::function<void(const std::string&)> announce_;
};

}  // namespace jail::supervisor
