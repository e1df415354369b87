// Makes outbound TCP connections, in the supervisor, to addresses that have been checked.
#pragma once

#include <span>

#include "net/address.h"
#include "net/socket.h"

namespace jail::net {

/// Connects to the first of `addresses` that answers. The next is tried as soon as one fails or is
/// slow, and the slow one stays in the race. Throws sys::Error with the errno.
sys::Task<sys::Fd> dial(sys::Loop& loop, const SocketSource& source,
                        std::span<const Address> addresses, uint16_t port);

/// Connects to `port` on 127.0.0.1, or else on ::1.
sys::Task<SocketPtr> dial_loopback(sys::Loop& loop, const SocketSource& source, uint16_t port);

}  // namespace jail::net
