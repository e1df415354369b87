// The master side of the command's PTY, in the supervisor. What is read from it is the command's
// untrusted output, which goes through the clipboard filter unless the policy allows the clipboard.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include <functional>
#include <optional>
#include <string>

#include "sys/fd.h"
#include "sys/loop.h"
#include "terminal/clipboard_filter.h"
#include "terminal/modes.h"

namespace jail::terminal {

/// No method blocks.
class PtyMaster {
 public:
  PtyMaster(sys::Loop& loop, sys::Fd master, bool allow_clipboard);

  /// Called with all output that a terminal would show, and with each new size.
  std::function<void(std::string_view)> on_output;
  std::function<void(winsize)> on_resize;

  /// Appends some output to `out`. Returns false if there is none; errno is then EAGAIN if more may
  /// come.
  bool read(std::string& out);
  void when_readable(sys::Callback callback);
  /// Pauses or resumes output. While it is paused, read() finds nothing.
  void hold(bool held);
  /// At the end of output: appends what the clipboard filter was still holding back.
  void finish(std::string& out);
  /// Passes a message of jail's own to on_output, as if the command had printed it.
  void mention(std::string_view text) const;

  void type(std::string_view keys);
  /// The number of typed bytes that the PTY has not accepted yet.
  size_t unsent() const { return to_command_.size(); }
  /// Calls back once, when unsent() is zero.
  void when_sent(sys::Callback callback);
  /// True if input is waiting that the command could read and has not.
  bool has_unread_input() const;

  winsize size() const;
  void resize(winsize size);
  termios settings() const;
  void configure(const termios& settings) const;
  /// Closes the master, so that the kernel hangs up the command's terminal.
  void hang_up();
  bool is_open() const { return static_cast<bool>(master_); }

  const ModeTracker& modes() const { return modes_; }
  /// Grows whenever something is typed or shown.
  uint64_t bytes_moved() const { return bytes_moved_; }
  size_t dropped_clipboard_requests() const { return filter_ ? filter_->dropped() : 0; }

 private:
  void send();

  sys::Fd master_;
  std::optional<sys::Watch> watch_;
  std::optional<ClipboardFilter> filter_;
  ModeTracker modes_;
  std::string to_command_;
  sys::Callback reader_;
  std::vector<sys::Callback> sent_callbacks_;
  bool held_ = false;
  uint64_t bytes_moved_ = 0;
};

/// Writes as much of `pending` as `fd` takes without blocking, and removes that from `pending`.
/// False if `fd` will never take any more.
bool write_some(int fd, std::string& pending);

/// `text` with CR LF for each newline, for a terminal in raw mode.
std::string with_returns(std::string_view text);

}  // namespace jail::terminal
