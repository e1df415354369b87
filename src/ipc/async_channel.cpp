#include "ipc/async_channel.h"

namespace jail::ipc::detail {
namespace {

constexpr size_t kMessagesPerTurn = 64;
/// What a queued message costs beyond its bytes.
constexpr size_t kQueueOverhead = 128;
constexpr std::chrono::milliseconds kInFlightPause{5};

}  // namespace

PacketPump::PacketPump(sys::Loop& loop, sys::Fd socket, Decode decode, CloseHandler on_close,
                       ChannelLimits limits)
    : socket_(std::move(socket)),
      watch_(loop, socket_.get()),
      timer_(loop),
      decode_(std::move(decode)),
      on_close_(std::move(on_close)),
      limits_(limits) {
  watch_.when_readable([this] { receive_waiting(kMessagesPerTurn); });
}

void PacketPump::send(Encoded message, std::shared_ptr<void> owner) {
  if (closed_) return;
  if (backlog_ > limits_.max_backlog) return close("it has stopped reading its messages");
  backlog_ += message.bytes.size() + kQueueOverhead;
  queue_.push_back({std::move(message), std::move(owner)});
  if (queue_.size() == 1) flush();
}

void PacketPump::flush() {
  try {
    // If the peer is gone, the message is dropped. Reading finds the end, after its last messages.
    for (; !queue_.empty(); queue_.pop_front()) {
      const Encoded& message = queue_.front().message;
      if (send_packet(socket_.get(), message) == Transfer::would_block) {
        return watch_.when_writable([this] { flush(); });
      }
      backlog_ -= message.bytes.size() + kQueueOverhead;
    }
  } catch (const sys::Error& error) {
    if (error.code() != ETOOMANYREFS) return close(error.what());
    // No event tells when the user's processes have taken the descriptors that are in flight.
    timer_.start(kInFlightPause, [this] { flush(); });
  }
}

void PacketPump::receive_waiting(size_t max_count) {
  const std::weak_ptr<bool> alive = alive_;
  for (size_t count = 0; count < max_count && !closed_; ++count) {
    sys::Callback handle;
    try {
      Received message;
      const Transfer result = receive_packet(socket_.get(), limits_.max_message_size, message);
      if (result == Transfer::would_block) break;
      if (result == Transfer::peer_gone) return close("");
      handle = decode_(std::move(message));
    } catch (const sys::Error& error) {
      return close(error.what());
    }
    handle();
    if (alive.expired()) return;
  }
  if (!closed_) watch_.when_readable([this] { receive_waiting(kMessagesPerTurn); });
}

void PacketPump::close(const std::string& problem) {
  closed_ = true;
  queue_.clear();
  backlog_ = 0;
  watch_.when_readable(nullptr);
  watch_.when_writable(nullptr);
  timer_.start({}, [handler = std::move(on_close_), problem] { handler(problem); });
}

}  // namespace jail::ipc::detail
