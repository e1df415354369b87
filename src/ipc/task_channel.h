// A typed channel for a coroutine on the event loop, which serves one client from start to end. Its
// other end is a blocking Channel. The peer may be hostile: nothing is queued for it, and the
// caller bounds the time with sys::run_for().
#pragma once

#include <optional>

#include "ipc/codec.h"
#include "ipc/packet.h"
#include "sys/task.h"

namespace jail::ipc {

template <class Out, class In>
class TaskChannel {
 public:
  /// A message from the peer that is larger than `max_size` counts as malformed.
  TaskChannel(sys::Loop& loop, sys::Fd socket, size_t max_size)
      : socket_(std::move(socket)), watch_(loop, socket_.get()), max_size_(max_size) {}

  /// Empty once the peer is gone. Throws sys::Error for a malformed message.
  sys::Task<std::optional<In>> receive() {
    for (;;) {
      Received message;
      const Transfer result = receive_packet(socket_.get(), max_size_, message);
      if (result == Transfer::peer_gone) co_return std::nullopt;
      if (result == Transfer::done) co_return decode<In>(std::move(message));
      co_await sys::Ready(watch_, &sys::Watch::when_readable);
    }
  }

  /// Waits for room in the socket. If the peer is gone, the message is dropped.
  sys::Task<> send(const Out& message) {
    const Encoded encoded = encode(message);
    while (send_packet(socket_.get(), encoded) == Transfer::would_block)
      co_await sys::Ready(watch_, &sys::Watch::when_writable);
  }

 private:
  sys::Fd socket_;
  sys::Watch watch_;
  size_t max_size_;
};

}  // namespace jail::ipc
