#include "features/ssh/client_known_hosts.h"

#include <algorithm>

#include "features/ssh/host_names.h"
#include "features/ssh/settings.h"
#include "sys/format.h"

namespace jail::ssh {
namespace {

bool is_allowed(std::string name, const policy::Network& network) {
  uint16_t port = kSshPort;
  if (const size_t end = name.find("]:"); name.starts_with('[') && end != std::string::npos) {
    port = policy::parse_port(name.substr(end + 2)).value_or(0);
    name = name.substr(1, end - 1);
  }
  const auto host = policy::Host::parse(name);
  return host && network.decide({*host, port}).allowed();
}

/// What is left of an entry's first field.
sys::Strings names_to_keep(const std::string& field, const policy::Network& network,
                           const sys::Strings& wanted) {
  sys::Strings kept;
  if (field.starts_with('|')) {
    std::ranges::copy_if(wanted, std::back_inserter(kept),
                         [&](const std::string& name) { return is_hash_of(field, name); });
    return kept;
  }
  const sys::Strings listed = sys::split(sys::lower(field), ',');
  std::ranges::copy_if(wanted, std::back_inserter(kept),
                       [&](const std::string& name) { return matches_list(listed, name); });
  for (const auto& name : listed) {
    if (name.starts_with('!') || sys::contains(kept, name)) continue;
    if (is_pattern(name) ? matches_list(wanted, name) : is_allowed(name, network)) {
      kept.push_back(name);
    }
  }
  // Without its exceptions, a pattern would vouch for more hosts than it did.
  const sys::Strings vouched = kept;
  for (const auto& name : listed) {
    const auto overlaps = [&](const std::string& other) {
      return is_pattern(name.substr(1)) ? is_pattern(other) || matches(name.substr(1), other)
                                        : matches(other, name.substr(1));
    };
    if (name.starts_with('!') && std::ranges::any_of(vouched, overlaps)) kept.push_back(name);
  }
  return kept;
}

}  // namespace

std::string select_known_hosts(const std::string& text, const policy::Network& network,
                               const sys::Strings& wanted) {
  std::string selected;
  for (const auto& [marker, field, key_type, key] : parse_known_hosts(text)) {
    // A revocation must hold even if its hashed name cannot be worked out.
    const sys::Strings names =
        marker == "@revoked" ? sys::Strings{"*"} : names_to_keep(field, network, wanted);
    if (names.empty()) continue;
    if (!marker.empty()) selected += marker + " ";
    selected += sys::format("{} {} {}\n", sys::join(names, ","), key_type, key);
  }
  return selected;
}

}  // namespace jail::ssh
