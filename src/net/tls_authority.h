#pragma once

#include <map>
#include <vector>

#include "policy/host.h"
#include "proxy/tls/stream.h"

namespace jail::net {

/// The certificate authority of one run. Its key never leaves this process's memory.
class TlsAuthority {
 public:
  /// It can vouch for `names` and what lies below them, and for nothing else. Throws sys::Error.
  explicit TlsAuthority(const std::vector<policy::HostPattern>& names);

  /// Its own certificate, as PEM.
  std::string certificate() const;
  /// A server's side of a connection that stands in for `host`.
  proxy::Owned<SSL> impersonate(const policy::Host& host);

 private:
  proxy::Owned<EVP_PKEY> key_;
  proxy::Owned<X509> certificate_;
  proxy::Owned<EVP_PKEY> server_key_;
  proxy::Owned<SSL_CTX> context_;
  std::map<std::string, proxy::Owned<X509>> issued_;
};

}  // namespace jail::net
