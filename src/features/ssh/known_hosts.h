#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host.h"
#include "sys/text.h"

namespace jail::ssh {

/// What known_hosts says about one host.
class KnownHost {
 public:
  /// `lines` is the text of every known_hosts file. Lines that make no sense are skipped, as by
  /// ssh.
  KnownHost(const policy::Endpoint& host, std::string_view lines);

  /// False if no key could prove to be this host's.
  bool is_known() const { return !keys_.empty() || !authorities_.empty(); }
  /// Whether a server that holds this key or certificate is this host. `now` is Unix time.
  bool owns(std::string_view host_key, uint64_t now) const;

 private:
  std::string name_;
  sys::Strings keys_;
  sys::Strings authorities_;
  sys::Strings revoked_;
};

}  // namespace jail::ssh
