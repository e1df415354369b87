// The limits on time and memory in the supervisor and the proxy process, which hold whatever the
// command sends.
#pragma once

#include <chrono>
#include <cstddef>

namespace jail::net {

/// For a request head, a SOCKS request, a TLS hello or a DNS query over TCP to arrive whole.
constexpr std::chrono::seconds kGreetingTime{10};
/// For a lookup and the connection together, and again for a company proxy's answer.
constexpr std::chrono::seconds kConnectTime{30};
/// The largest HTTP head or TLS hello.
constexpr size_t kMaxGreeting = size_t{64} * 1024;
constexpr size_t kMaxConnections = 20000;
/// The total that waiting connections may hold: unfinished input, parsed HTTP heads and unsent
/// bytes. Beyond it they read kSmallBuffer at a time, and a connection ends if its first message or
/// HTTP head needs more.
constexpr size_t kMaxBufferedBytes = size_t{64} << 20;
constexpr size_t kSmallBuffer = size_t{8} * 1024;
/// For all the request bodies that are read before they are sent, together.
constexpr size_t kMaxHeldBytes = size_t{256} << 20;
/// Descriptors that the network leaves to the rest of the process.
constexpr int kSpareDescriptors = 32;
constexpr size_t kMaxLookupThreads = 64;
constexpr size_t kMaxNameListeners = 1024;
constexpr size_t kMaxRefusals = 200;

}  // namespace jail::net
