// Carries encoded messages and their descriptors over a SOCK_SEQPACKET socket, one to a packet. Any
// of jail's processes runs it, and the peer may be hostile. Use it through channel.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ipc/codec.h"

namespace jail::ipc {

/// A message up to this size that has no descriptor takes only send(2). A larger one goes through a
/// sealed memfd, which a confined sender may be unable to make.
constexpr size_t kMaxInlineSize = size_t{96} * 1024;
/// No larger message is sent. A receiver may set a lower limit.
constexpr size_t kMaxMessageSize = size_t{128} << 20;
constexpr size_t kMaxDescriptors = 16;

enum class Transfer : uint8_t { done, would_block, peer_gone };

/// Never blocks. Throws sys::Error if the message is over a limit, or the machine lacks memory or
/// descriptors; the code is ETOOMANYREFS if the user has too many descriptors in flight.
Transfer send_packet(int socket, const Encoded& message);

/// Never blocks. Throws sys::Error if the packet is malformed, or its message is over `max_size`.
Transfer receive_packet(int socket, size_t max_size, Received& message);

}  // namespace jail::ipc
