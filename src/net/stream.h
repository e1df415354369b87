// The interface of a socket, with or without TLS. The peer is not trusted.
#pragma once

#include <string>
#include <string_view>

#include "sys/task.h"

namespace jail::net {

class Socket;

/// A two-way stream of bytes. One task may read while another writes.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// What has been read and not yet used. Its user erases from the front.
  std::string& input() { return input_; }
  /// Adds to input(). False at the end of the stream; throws sys::Error if it broke.
  virtual sys::Task<bool> fill() = 0;
  /// False if the peer takes no more.
  virtual sys::Task<bool> write(std::string_view bytes) = 0;
  virtual void end_output() = 0;
  /// Makes the coming close look like a failure to the peer, not like the end of the data.
  virtual void abort() = 0;
  /// Whether the peer has neither sent anything unread nor closed.
  virtual bool is_silent() = 0;
  /// The socket that carries these very bytes, if there is one, for splice(2).
  virtual Socket* socket() { return nullptr; }

  /// Removes the next `count` bytes and returns them. Throws sys::Error if the stream ends first.
  sys::Task<std::string> take(size_t count);

 private:
  std::string input_;
};

/// Sends a last message. Closing a socket with unread input resets the connection and could lose
/// the message, so the input is read and discarded for a short while.
sys::Task<> say_last(sys::Loop& loop, Stream& peer, std::string message);

}  // namespace jail::net
