// The proxy's side of the command's TLS, for domains whose requests are inspected. It runs in the
// proxy process, with certificates that the supervisor has signed. The command's bytes are not
// trusted.
#pragma once

#include <map>

#include "net/openssl.h"
#include "proxy/permit.h"

namespace jail::proxy {

class TlsServer {
 public:
  /// A TLS session in the server's role, with a certificate for the permit's host. Throws
  /// sys::Error.
  sys::Task<net::Owned<SSL>> new_session(Permit& permit);

 private:
  void add(const std::string& host, const net::protocol::Certificate& issued);

  net::Owned<SSL_CTX> context_;
  net::Owned<EVP_PKEY> key_;
  std::map<std::string, net::Owned<X509>> certificates_;
};

}  // namespace jail::proxy
