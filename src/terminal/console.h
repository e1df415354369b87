// Opens the user's real terminal, and switches it to raw mode and back. The supervisor and the
// subcommand that attaches to a session use it. It reads no bytes, and the command never gets this
// descriptor.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include <optional>

#include "sys/fd.h"

namespace jail::terminal {

/// The destructor restores the terminal's modes.
class Console {
 public:
  /// `standard_fd` is whichever of stdin, stdout and stderr is open on the terminal.
  explicit Console(int standard_fd);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// A descriptor for the terminal that may be made non-blocking.
  int fd() const { return fd_.get(); }
  termios modes() const;
  winsize size() const;
  /// False while jail is a background job, which must leave the terminal alone.
  bool in_foreground() const;

  bool is_raw() const { return saved_.has_value(); }
  void make_raw();
  void restore();

 private:
  sys::Fd fd_;
  // The original status flags, if fd_ shares its open file description with jail's parent.
  std::optional<int> shared_flags_;
  std::optional<termios> saved_;
};

}  // namespace jail::terminal
