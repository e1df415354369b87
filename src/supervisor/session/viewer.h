// Sends the command's output to one attached terminal, and reads its keys. It runs in the
// supervisor. The viewer is the user's own client, but may stop reading at any time.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sys/fd.h"
#include "sys/loop.h"
#include "terminal/modes.h"
#include "terminal/screen.h"

namespace jail::supervisor {

/// One attached terminal, at the end of a stream socket. When it falls too far behind it misses
/// output, and its screen is redrawn once it reads again.
class Viewer {
 public:
  struct Owner {
    std::function<std::string(const Viewer&)> picture;
    std::function<void(Viewer&, std::string_view)> typed;
    std::function<void(Viewer&)> gone;  ///< May destroy it.
  };

  Viewer(sys::Loop& loop, sys::Fd stream, const Owner& owner, int id, terminal::Size size,
         bool read_only);

  /// Sends the command's output, which has left the terminal in `modes`.
  void relay(std::string_view bytes, const terminal::ModeTracker& modes);
  void paint(std::string_view bytes);
  /// Reads what has been typed, once.
  void listen();
  /// Sends the rest, waiting for a moment at most.
  void finish();

  const int id;
  const bool read_only;
  terminal::Size size;

 private:
  void send();
  void read();

  sys::Fd stream_;
  sys::Watch watch_;
  const Owner& owner_;
  std::string unsent_;
  size_t behind_ = 0;  // How much of `unsent_` is the command's output, as opposed to a redraw.
  // Set while output is dropped: the sequence that resets the modes last sent.
  std::optional<std::string> stalled_;
};

}  // namespace jail::supervisor
