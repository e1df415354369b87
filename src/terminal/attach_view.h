#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sys/signals.h"
#include "terminal/console.h"
#include "terminal/keys.h"

namespace jail::terminal {

/// The user's terminal, attached to a session: a stream's bytes go out untouched, and keys go in.
class AttachView {
 public:
  /// Throws if `detach_key` is none. A window that only reads is also left by Ctrl-C.
  explicit AttachView(std::string_view detach_key, bool read_only = false);

  /// The size that it had when it was made. show() tells of any change since.
  winsize first_size() const { return first_size_; }

  static constexpr int kStreamEnded = 0;
  static constexpr int kDetached = -1;
  /// Returns one of those, or the signal that ended it. The terminal is then as it was.
  int show(sys::Fd stream, std::string first, const std::function<void(winsize)>& resized);

 private:
  std::optional<int> poll_once(int stream, const std::function<void(winsize)>& resized);
  std::optional<int> read_keys();
  void drain();

  Console console_{STDOUT_FILENO};
  KeyWatch detach_key_;
  KeyWatch interrupt_key_;
  winsize first_size_ = console_.size();
  std::optional<sys::SignalReader> signals_;  // From show() on. Until then, Ctrl-C ends jail.
  ModeTracker modes_;
  std::string to_console_;
  std::string to_session_;
};

}  // namespace jail::terminal
