// SHA-1, SHA-256, HMAC and random bytes. Any process may use them, on any bytes, trusted or not.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace jail::sys {

std::string to_hex(std::string_view bytes);
/// SHA-1, in lower-case hexadecimal, for git's object names.
std::string sha1_hex(std::string_view data);
/// SHA-256, in lower-case hexadecimal.
std::string sha256_hex(std::string_view data);
/// The SHA-256 of the concatenated pieces that `next` returns, up to the first empty one.
std::string sha256_hex_of(const std::function<std::string_view()>& next);
/// The HMAC as raw bytes; empty if OpenSSL fails. Unlike the digests above, these two initialise
/// OpenSSL.
std::optional<std::string> hmac_sha1(std::string_view key, std::string_view data);
std::optional<std::string> hmac_sha256(std::string_view key, std::string_view data);

/// `bytes` random bytes from the kernel, in lower-case hexadecimal.
std::string random_hex(size_t bytes);

}  // namespace jail::sys
