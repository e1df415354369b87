#include "features/ssh/host_names.h"

#include <fnmatch.h>

#include <algorithm>

#include "features/ssh/settings.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::ssh {

std::vector<KnownHostsEntry> parse_known_hosts(std::string_view text) {
  std::vector<KnownHostsEntry> entries;
  for (std::string& line : sys::split(text, '\n')) {
    std::ranges::replace(line, '\t', ' ');
    sys::Strings fields = sys::split(sys::trim(line), ' ');
    if (fields.empty() || !fields[0].starts_with('@')) fields.insert(fields.begin(), "");
    if (fields.size() >= 4 && !fields[1].starts_with('#'))
      entries.push_back({fields[0], fields[1], fields[2], fields[3]});
  }
  return entries;
}

bool matches(std::string_view pattern, const std::string& name) {
  std::string escaped;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return ::fnmatch(escaped.c_str(), name.c_str(), 0) == 0;
}

bool matches_list(const sys::Strings& patterns, const std::string& name) {
  bool found = false;
  for (const std::string_view pattern : patterns) {
    const bool negated = pattern.starts_with('!');
    if (!matches(pattern.substr(negated ? 1 : 0), name)) continue;
    if (negated) return false;
    found = true;
  }
  return found;
}

bool is_pattern(std::string_view name) {
  return name.find_first_of("*?!") != std::string_view::npos;
}

std::string known_name(const std::string& host, uint16_t port) {
  return port == kSshPort ? host : sys::format("[{}]:{}", host, port);
}

bool is_hash_of(std::string_view hashed, std::string_view name) {
  constexpr size_t kDigestInBase64 = 28;  // The salt is as long as the hash.
  const sys::Strings parts = sys::split(hashed, '|');
  if (parts.size() != 3 || parts[0] != "1" || parts[1].size() != kDigestInBase64) return false;
  const auto salt = sys::from_base64(parts[1]);
  const auto hash = salt ? sys::hmac_sha1(*salt, name) : std::nullopt;
  return hash && parts[2] == sys::to_base64(*hash);
}

}  // namespace jail::ssh
