// Sends netlink requests and reads their answers. Any process may use it. Only the kernel answers,
// so the bytes are trusted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

namespace jail::net::netlink {

constexpr int kLoopbackIndex = 1;  // The same in every network namespace.

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The struct at the front of `bytes`, padded with zeros if there are too few.
template <class T>
T struct_in(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

/// A struct rtattr with its value and padding.
std::string attribute(uint16_t type, std::string_view value);

/// Sends one request, and passes the payload of each message of the answer to `each`. `flags` must
/// have NLM_F_ACK or NLM_F_DUMP, so that the answer has an end. Returns the errno, or 0.
int request(int socket, uint16_t type, uint16_t flags, const std::string& body,
            const std::function<void(std::string_view)>& each = {});

}  // namespace jail::net::netlink
