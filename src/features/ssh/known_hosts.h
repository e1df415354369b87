// Decides whether a host key belongs to a server. The supervisor parses the user's trusted
// known_hosts files. The proxy process then checks the keys that the command presents, which are
// not trusted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/host.h"
#include "sys/text.h"

namespace jail::ssh {

/// What known_hosts says about one host.
class KnownHost {
 public:
  /// All that it consists of, which is what the proxy process is sent.
  struct Keys {
    std::string name;
    sys::Strings keys;
    sys::Strings authorities;
    sys::Strings revoked;
  };

  explicit KnownHost(Keys keys) : known_(std::move(keys)) {}
  /// `lines` is the text of every known_hosts file. Lines that make no sense are skipped, as by
  /// ssh.
  KnownHost(const policy::Endpoint& host, std::string_view lines);

  const Keys& keys() const { return known_; }
  /// False if no key could prove to be this host's.
  bool is_known() const { return !known_.keys.empty() || !known_.authorities.empty(); }
  /// Whether a server that holds this key or certificate is this host. `now` is Unix time.
  bool owns(std::string_view host_key, uint64_t now) const;

 private:
  Keys known_;
};

}  // namespace jail::ssh
