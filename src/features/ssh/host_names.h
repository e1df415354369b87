// Splits known_hosts into entries, and matches host names as that file and ssh_config write them.
// The supervisor runs it on the user's own ssh files, which are trusted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::ssh {

/// One line of known_hosts, without its comment.
struct KnownHostsEntry {
  std::string marker;  ///< Such as "@revoked", or "".
  std::string names;
  std::string key_type;
  std::string key;  ///< In base64.
};

/// Skips comments and lines with too few fields, as ssh does.
std::vector<KnownHostsEntry> parse_known_hosts(std::string_view text);

/// Only * and ? are special; brackets belong to "[host]:port".
bool matches(std::string_view pattern, const std::string& name);
/// True if one of `patterns` matches `name`, and none that starts with "!" does.
bool matches_list(const sys::Strings& patterns, const std::string& name);
bool is_pattern(std::string_view name);

/// How known_hosts spells a host: "name", or "[name]:port" unless the port is 22.
std::string known_name(const std::string& host, uint16_t port);
/// A hashed name is "|1|SALT|HASH", where the hash is HMAC-SHA1 of the name under the salt.
bool is_hash_of(std::string_view hashed, std::string_view name);

}  // namespace jail::ssh
