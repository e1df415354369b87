// Carries frames over two pipes, each after its length. The bridge and the guest relay run it. The
// peer may be hostile: a frame is checked against its type and its size.
#pragma once

#include <poll.h>

#include "sandbox/gvisor/frames.h"

namespace jail::sandbox::gvisor {

/// No method blocks but those that say so.
class Link {
 public:
  Link(sys::Fd input, sys::Fd output, size_t max_frame_size);

  void send(const Frame& frame);
  /// Writes what the pipe takes.
  void flush();
  size_t unsent() const { return unsent_.size() - sent_; }
  size_t backlog() const { return unsent() + (held_ ? held_->size() : 0); }
  /// While it is held, the frames that are sent wait. Releasing it sends `first` ahead of them.
  void hold() { held_.emplace(); }
  void release(const Frame& first);
  /// Reads what the pipe has.
  void fill();
  /// The next whole frame that has been read. Throws sys::Error if it is malformed.
  std::optional<Frame> next();
  /// Blocks until all has been written and a frame has come. Empty if the peer is gone.
  std::optional<Frame> await();
  bool is_open() const { return is_open_; }

  pollfd input_event() const { return {is_open_ ? input_.get() : -1, POLLIN, 0}; }
  pollfd output_event() const { return {unsent() > 0 ? output_.get() : -1, POLLOUT, 0}; }

 private:
  sys::Fd input_;
  sys::Fd output_;
  size_t max_frame_size_;
  std::string unsent_;
  size_t sent_ = 0;
  std::optional<std::string> held_;
  std::string received_;
  size_t taken_ = 0;
  bool is_open_ = true;
};

void set_nonblocking(int fd);

}  // namespace jail::sandbox::gvisor
