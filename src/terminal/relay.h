#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sys/loop.h"
#include "terminal/console.h"
#include "terminal/pty_master.h"

namespace jail::terminal {

/// Carries bytes between the user's terminal and the command's PTY.
///
/// Output always flows. The keyboard is another matter: in `jail make | less` it belongs to less.
/// So it is read only between take() and release(), with the real terminal raw.
class Relay {
 public:
  /// `wanted` is called when the command seems to need the keyboard and does not have it.
  Relay(sys::Loop& loop, int standard_fd, PtyMaster& pty, sys::Callback on_keyboard_needed);

  /// False if jail is a background job.
  bool take();
  void release();
  bool has_keyboard() const { return console_.is_raw(); }
  bool in_foreground() const { return console_.in_foreground(); }
  /// Makes the relay call `wanted` if typed input lies unread. A program that polls for input
  /// gives no other sign.
  void watch_for_unread_input();

  void copy_size();
  /// Shows all that the command has written so far, waiting for the terminal if need be.
  void flush();
  /// After the command has ended. `crashed` also switches off the modes that it left on.
  void finish(bool crashed);

  /// Shows a message of jail's own, in order with the command's output.
  void show(std::string_view text);
  /// Writes to the user's terminal alone.
  void paint(std::string_view bytes);
  /// Gives what is typed to `taker` and not to the command, until it is set to null.
  void divert(std::function<void(std::string_view)> key_handler) {
    key_handler_ = std::move(key_handler);
  }

  /// True if the last thing typed was the key for `signal`, and the PTY took it as that.
  bool typed(int signal) const { return typed_signal_ == signal; }
  void forget_typed() { typed_signal_ = 0; }

 private:
  void pump_output();
  bool read_output();
  bool write_output();
  void pump_input();
  void note_signal_keys(std::string_view keys);
  void hang_up();

  Console console_;
  PtyMaster& pty_;
  sys::Watch console_watch_;
  sys::Timer unread_timer_;
  sys::Callback on_keyboard_needed_;
  std::function<void(std::string_view)> key_handler_;
  termios first_modes_{};
  bool ever_taken_ = false;
  std::string to_console_;
  int typed_signal_ = 0;
};

}  // namespace jail::terminal
