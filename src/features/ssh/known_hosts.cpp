#include "features/ssh/known_hosts.h"

#include <algorithm>

#include "features/ssh/host_names.h"
#include "features/ssh/public_key.h"
#include "sys/codec.h"

namespace jail::ssh {
namespace {

bool matches(const std::string& field, const std::string& name) {
  return field.starts_with('|') ? is_hash_of(field, name)
                                : matches_list(sys::split(sys::lower(field), ','), name);
}

}  // namespace

KnownHost::KnownHost(const policy::Endpoint& host, std::string_view lines)
    : name_(host.host.text()) {
  const std::string label = known_name(name_, host.port);
  for (std::string line : sys::split(lines, '\n')) {
    std::replace(line.begin(), line.end(), '\t', ' ');
    sys::Strings fields = sys::split(sys::trim(line), ' ');
    if (fields.empty() || fields[0].starts_with('#')) continue;
    std::string marker;
    if (fields[0].starts_with('@')) {
      marker = fields[0];
      fields.erase(fields.begin());
    }
    if (fields.size() < 3 || fields[2].size() % 4 != 0) continue;  // ssh wants the padding.
    const std::string key = sys::from_base64(fields[2]).value_or("");
    if (key.empty()) continue;
    if (marker == "@revoked") {
      // For whichever host: a key that was stolen is no good for any.
      revoked_.push_back(plain_key(key));
    } else if (marker == "@cert-authority") {
      // A certificate names no port.
      if (matches(fields[0], label) || matches(fields[0], name_)) authorities_.push_back(key);
    } else if (marker.empty() && matches(fields[0], label)) {
      keys_.push_back(key);
    }
  }
  const auto is_revoked = [&](const std::string& key) { return sys::contains(revoked_, key); };
  std::erase_if(keys_, is_revoked);
  std::erase_if(authorities_, is_revoked);
}

bool KnownHost::owns(std::string_view host_key, uint64_t now) const {
  const auto certificate = parse_host_certificate(host_key);
  if (!certificate) return sys::contains(keys_, host_key);
  if (sys::contains(revoked_, certificate->key) || sys::contains(revoked_, certificate->authority))
    return false;
  if (sys::contains(keys_, certificate->key)) return true;
  return sys::contains(authorities_, certificate->authority) &&
         (certificate->names.empty() || sys::contains(certificate->names, name_)) &&
         certificate->valid_from <= now && now < certificate->valid_until &&
         verify(certificate->authority, certificate->signature, certificate->signed_part);
}

}  // namespace jail::ssh
