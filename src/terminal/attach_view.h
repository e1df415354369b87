// Connects the user's terminal to a session, in the subcommand that attaches to it. The session's
// output comes from the command and is untrusted. The supervisor has already filtered it, so here
// it is only scanned for the modes to reset at the end.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sys/signals.h"
#include "terminal/console.h"
#include "terminal/keys.h"

namespace jail::terminal {

/// Copies a session's stream to the user's terminal unchanged, and typed keys to the stream.
class AttachView {
 public:
  /// Throws if `detach_key` is not a valid detach key. With `read_only`, Ctrl-C detaches too.
  explicit AttachView(std::string_view detach_key, bool read_only = false);

  /// The terminal's size when this object was made. show() reports any later change to `resized`.
  winsize first_size() const { return first_size_; }

  static constexpr int kStreamEnded = 0;
  static constexpr int kDetached = -1;
  /// Shows `first` and then the stream. Returns kStreamEnded, kDetached, or the number of the
  /// signal that ended it. The terminal's modes are restored by then.
  int show(sys::Fd stream, std::string first, const std::function<void(winsize)>& resized);

 private:
  std::optional<int> poll_once(int stream, const std::function<void(winsize)>& resized);
  std::optional<int> read_keys();
  void drain();

  Console console_{STDOUT_FILENO};
  KeyWatch detach_key_;
  KeyWatch interrupt_key_;
  winsize first_size_ = console_.size();
  std::optional<sys::SignalReader> signals_;  // Set by show(). Until then, Ctrl-C ends jail.
  ModeTracker modes_;
  std::string to_console_;
  std::string to_session_;
};

}  // namespace jail::terminal
