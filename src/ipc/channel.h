// A typed, blocking channel between two of jail's processes. `Out` and `In` are the closed tables
// of messages in each direction, usually a std::variant of structs. The peer may be hostile: a
// message is checked against the table, but a peer can keep a blocking call waiting. A process that
// must not wait on its peer passes a timeout, or uses async_channel.h.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <optional>
#include <utility>

#include "ipc/codec.h"
#include "ipc/packet.h"
#include "sys/process.h"

namespace jail::ipc {

/// How long a call may wait for the peer; empty for no limit. It then throws with ETIMEDOUT.
using Timeout = std::optional<std::chrono::milliseconds>;

namespace detail {
bool send_blocking(int socket, const Encoded& message, Timeout timeout);
std::optional<Received> receive_blocking(int socket, size_t max_size, Timeout timeout);
bool has_input(int socket);
}  // namespace detail

template <class Out, class In>
class Channel {
 public:
  /// The other end.
  using Peer = Channel<In, Out>;

  static std::pair<Channel, Peer> pair() {
    auto [ours, theirs] = sys::make_socket_pair(SOCK_SEQPACKET);
    return {Channel(std::move(ours)), Peer(std::move(theirs))};
  }

  Channel() = default;
  /// A message from the peer that is larger than `max_size` counts as malformed.
  explicit Channel(sys::Fd socket, size_t max_size = kMaxMessageSize)
      : socket_(std::move(socket)), max_size_(max_size) {}

  int fd() const { return socket_.get(); }
  /// Gives up the socket, to send it in a message or to make an AsyncChannel of it.
  sys::Fd release() { return std::move(socket_); }

  /// False if the peer is gone. Throws sys::Error as send_packet() does.
  bool send(const Out& message, Timeout timeout = {}) const {
    return detail::send_blocking(fd(), encode(message), timeout);
  }

  /// Empty once the peer is gone. Throws sys::Error for a malformed message.
  std::optional<In> receive(Timeout timeout = {}) const {
    std::optional<Received> message = detail::receive_blocking(fd(), max_size_, timeout);
    if (!message) return std::nullopt;
    return decode<In>(std::move(*message));
  }

  /// As receive(), but any other message of the table than a `Message` counts as malformed.
  template <class Message>
  std::optional<Message> expect(Timeout timeout = {}) const {
    std::optional<In> message = receive(timeout);
    if (!message) return std::nullopt;
    if (!std::holds_alternative<Message>(*message)) throw_malformed("it comes out of turn");
    return std::get<Message>(std::move(*message));
  }

  /// Whether receive() would return at once.
  bool has_input() const { return detail::has_input(fd()); }

 private:
  sys::Fd socket_;
  size_t max_size_ = kMaxMessageSize;
};

}  // namespace jail::ipc
