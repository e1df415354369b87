// Copies bytes between the user's terminal and the command's PTY, in the supervisor. The command's
// output is untrusted, and arrives here already filtered by PtyMaster.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sys/loop.h"
#include "terminal/console.h"
#include "terminal/pty_master.h"

namespace jail::terminal {

/// Output is always copied. Input is not, because in `jail make | less` the keyboard belongs to
/// less. It is read only between take() and release(), while the user's terminal is in raw mode.
class Relay {
 public:
  /// `on_keyboard_needed` is called when the command seems to need the keyboard and does not have
  /// it.
  Relay(sys::Loop& loop, int standard_fd, PtyMaster& pty, sys::Callback on_keyboard_needed);

  /// Gives the keyboard to the command. False if jail is a background job.
  bool take();
  void release();
  bool has_keyboard() const { return console_.is_raw(); }
  bool in_foreground() const { return console_.in_foreground(); }
  /// Makes the relay call `on_keyboard_needed` if typed input stays unread. A program that polls
  /// for input gives no other sign that it wants the keyboard.
  void watch_for_unread_input();

  void copy_size();
  /// Shows all that the command has written so far, waiting for the terminal if need be.
  void flush();
  /// Call this after the command has ended. With `crashed`, it also switches off the modes that the
  /// command left on.
  void finish(bool crashed);

  /// Shows a message of jail's own, in order with the command's output.
  void show(std::string_view text);
  /// Writes to the user's terminal only; PtyMaster::on_output does not see it.
  void paint(std::string_view bytes);
  /// Sends what is typed to `key_handler` instead of the command, until it is set to null.
  void divert(std::function<void(std::string_view)> key_handler) {
    key_handler_ = std::move(key_handler);
  }

  /// True if the last input held the key for `signal`, such as Ctrl-C, and the PTY had ISIG set.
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
