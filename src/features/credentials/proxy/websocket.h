// Masks secrets in a server's WebSocket frames. It runs in the proxy process, and the frames are
// not trusted.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "features/credentials/proxy/mask.h"
#include "net/stream.h"

namespace jail::credentials {

/// Masks the messages that a WebSocket server sends, also across frames. Every frame keeps its
/// size.
class FrameMask {
 public:
  explicit FrameMask(const Masks& masks) : masks_(masks), flow_(masks, Masks::Length::fixed) {}

  /// Uses up what it can of `input`, and returns what may go on. Throws sys::Error for a frame
  /// whose content cannot be read.
  std::string pass(std::string& input);

 private:
  /// A frame header or a control frame, and the number of payload bytes that come before it.
  struct Framing {
    uint64_t position;
    std::string bytes;
  };

  bool start_frame(std::string_view& input);
  void emit(std::string_view payload, std::string& output);

  const Masks& masks_;
  MaskedFlow flow_;
  std::deque<Framing> waiting_;
  uint64_t read_ = 0;
  uint64_t emitted_ = 0;
  uint64_t left_ = 0;
  bool ends_message_ = false;
};

/// As Relay::copy_stream, through a FrameMask.
sys::Task<> copy_frames(net::Stream& server, net::Stream& client, const Masks& masks);

}  // namespace jail::credentials
