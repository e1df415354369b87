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

/// The master side of the command's PTY. It never waits.
class PtyMaster {
 public:
  PtyMaster(sys::Loop& loop, sys::Fd master, bool allow_clipboard);

  /// Told of all that a terminal would show, and of each new size.
  std::function<void(std::string_view)> on_output;
  std::function<void(winsize)> on_resize;

  /// Appends some output to `out`. False, with errno EAGAIN if more may come, when there is none.
  bool read(std::string& out);
  void when_readable(sys::Callback callback);
  /// While it is held, there is nothing to read.
  void hold(bool held);
  /// Appends what the clipboard filter was still unsure of.
  void finish(std::string& out);
  /// Passes words of jail's own to on_output.
  void mention(std::string_view text) const;

  void type(std::string_view keys);
  /// What has been typed and did not fit into the PTY yet.
  size_t unsent() const { return to_command_.size(); }
  /// Calls back once, when that is nothing.
  void when_sent(sys::Callback callback);
  /// True if the command has yet to read something that it could.
  bool has_unread_input() const;

  winsize size() const;
  void resize(winsize size);
  termios settings() const;
  void configure(const termios& settings) const;
  /// Tells the command in the usual way that its terminal is gone.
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

/// Writes what `fd` takes without waiting, and removes it from `pending`. False if it will never
/// take any more.
bool write_some(int fd, std::string& pending);

/// `text` for a terminal that is raw.
std::string with_returns(std::string_view text);

}  // namespace jail::terminal
