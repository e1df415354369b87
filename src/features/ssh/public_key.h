// Parses SSH public keys and certificates and verifies signatures, each in its wire format. The
// proxy process runs it on untrusted bytes from the command, and the supervisor on known_hosts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::ssh {

/// The width of a length in every SSH format.
constexpr size_t kLength = 4;

/// True if `key` made `signature` over `data`. Knows Ed25519, ECDSA, and RSA with SHA-2.
bool verify(std::string_view key, std::string_view signature, std::string_view data);

/// A host certificate, taken apart but not yet checked.
struct Certificate {
  std::string key;  ///< The plain key that it certifies.
  sys::Strings names;
  uint64_t valid_from = 0;
  uint64_t valid_until = 0;
  std::string authority;
  std::string signed_part;
  std::string signature;
};

/// Empty for anything else, and for a certificate with a critical option.
std::optional<Certificate> parse_host_certificate(std::string_view bytes);

/// The key itself, or the one in a host certificate.
std::string plain_key(std::string_view bytes);

/// "SHA256:...", as ssh-keygen -l prints it.
std::string fingerprint(std::string_view key);

}  // namespace jail::ssh
