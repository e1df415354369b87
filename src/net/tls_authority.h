// The certificate authority of one run. It lives in the supervisor, so the proxy process never has
// its key, and gets certificates only for the hosts that it has been connected to.
#pragma once

#include <vector>

#include "net/openssl.h"
#include "net/proxy_protocol.h"
#include "policy/host.h"

namespace jail::net {

class TlsAuthority {
 public:
  /// Its name constraints permit `names` and their subdomains, and nothing else but loopback.
  /// Throws sys::Error.
  explicit TlsAuthority(const std::vector<policy::HostPattern>& names);
  /// The authority that save() was called on.
  static TlsAuthority restore(const std::string& saved);
  /// Its certificate and its key, as PEM, for a run whose processes trust it already.
  std::string save() const;

  /// Its own certificate, as PEM.
  std::string certificate() const;
  /// A server certificate for `host`. All of them share one key.
  protocol::Certificate certify(const policy::Host& host);

 private:
  Owned<EVP_PKEY> key_;
  Owned<X509> certificate_;
  Owned<EVP_PKEY> server_key_;
};

}  // namespace jail::net
