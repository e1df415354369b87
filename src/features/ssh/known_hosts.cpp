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
    : known_{host.host.text()} {
  const std::string label = known_name(known_.name, host.port);
  for (const auto& [marker, names, key_type, encoded] : parse_known_hosts(lines)) {
    if (encoded.size() % 4 != 0) continue;  // ssh wants the padding.
    const std::string key = sys::from_base64(encoded).value_or("");
    if (key.empty()) continue;
    if (marker == "@revoked") {
      // A revocation holds for every host, whichever ones its line names.
      known_.revoked.push_back(plain_key(key));
    } else if (marker == "@cert-authority") {
      // A certificate names no port.
      if (matches(names, label) || matches(names, known_.name)) known_.authorities.push_back(key);
    } else if (marker.empty() && matches(names, label)) {
      known_.keys.push_back(key);
    }
  }
  const auto is_revoked = [&](const std::string& key) {
    return sys::contains(known_.revoked, key);
  };
  std::erase_if(known_.keys, is_revoked);
  std::erase_if(known_.authorities, is_revoked);
}

bool KnownHost::owns(std::string_view host_key, uint64_t now) const {
  const auto certificate = parse_host_certificate(host_key);
  if (!certificate) return sys::contains(known_.keys, host_key);
  if (sys::contains(known_.revoked, certificate->key) ||
      sys::contains(known_.revoked, certificate->authority))
    return false;
  if (sys::contains(known_.keys, certificate->key)) return true;
  return sys::contains(known_.authorities, certificate->authority) &&
         (certificate->names.empty() || sys::contains(certificate->names, known_.name)) &&
         certificate->valid_from <= now && now < certificate->valid_until &&
         verify(certificate->authority, certificate->signature, certificate->signed_part);
}

}  // namespace jail::ssh
