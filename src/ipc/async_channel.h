// A typed channel between two of jail's processes, driven by the event loop. Its other end may be a
// blocking Channel. The peer may be hostile or stuck: no call waits for it, it cannot keep the loop
// from turning, and what it leaves unread is bounded.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "ipc/codec.h"
#include "ipc/packet.h"
#include "sys/loop.h"

namespace jail::ipc {

struct ChannelLimits {
  /// A message from the peer that is larger than this counts as malformed.
  size_t max_message_size = kMaxInlineSize;
  /// The channel closes rather than queue a message behind this many bytes that are unsent.
  size_t max_backlog = size_t{16} << 20;
};

/// Called once, when the channel has closed. `problem` is empty if the peer closed its end.
using CloseHandler = std::function<void(const std::string& problem)>;

namespace detail {

/// The part of AsyncChannel that does not depend on the types of the messages.
class PacketPump {
 public:
  /// Decodes a message, or throws sys::Error, and returns the call that handles it.
  using Decode = std::function<sys::Callback(Received)>;

  PacketPump(sys::Loop& loop, sys::Fd socket, Decode decode, CloseHandler on_close,
             ChannelLimits limits);

  /// `owner` keeps the message's descriptors open until it has been sent.
  void send(Encoded message, std::shared_ptr<void> owner);
  void receive_waiting(size_t max_count);
  size_t backlog() const { return backlog_; }

 private:
  struct Queued {
    Encoded message;
    std::shared_ptr<void> owner;
  };

  void flush();
  void close(const std::string& problem);

  sys::Fd socket_;
  sys::Watch watch_;
  sys::Timer timer_;
  Decode decode_;
  CloseHandler on_close_;
  ChannelLimits limits_;
  std::deque<Queued> queue_;
  size_t backlog_ = 0;
  bool closed_ = false;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();  // A handler may destroy the pump.
};

}  // namespace detail

template <class Out, class In>
class AsyncChannel {
 public:
  /// Either handler may destroy the channel, and neither is called from within send().
  AsyncChannel(sys::Loop& loop, sys::Fd socket, std::function<void(In)> on_message,
               CloseHandler on_close, ChannelLimits limits = {})
      : pump_(loop, std::move(socket), decoder(std::move(on_message)), std::move(on_close),
              limits) {}

  /// Sends `message` now, or queues it. If that fails, the channel closes.
  void send(Out message) {
    Encoded encoded = encode(message);
    std::shared_ptr<void> owner;
    if (!encoded.descriptors.empty()) owner = std::make_shared<Out>(std::move(message));
    pump_.send(std::move(encoded), std::move(owner));
  }

  /// Handles up to `max_count` messages that have arrived, without waiting for the loop to turn.
  void receive_waiting(size_t max_count) { pump_.receive_waiting(max_count); }

  /// The size of what is queued because the peer has not read it.
  size_t backlog() const { return pump_.backlog(); }

 private:
  static detail::PacketPump::Decode decoder(std::function<void(In)> on_message) {
    auto handler = std::make_shared<std::function<void(In)>>(std::move(on_message));
    return [handler](Received received) -> sys::Callback {
      auto message = std::make_shared<In>(decode<In>(std::move(received)));
      return [handler, message] { (*handler)(std::move(*message)); };
    };
  }

  detail::PacketPump pump_;
};

}  // namespace jail::ipc
