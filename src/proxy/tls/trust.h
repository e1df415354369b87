// Verifies the servers whose requests are inspected. It runs in the proxy process, against the
// authorities that the supervisor has read.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/openssl.h"
#include "policy/host.h"

namespace jail::proxy {

class TlsTrust {
 public:
  /// Each certificate is DER. Until this is called, no server is trusted.
  void add(const std::vector<std::string>& certificates);

  /// A TLS session in the client's role, whose peer must prove to be `host`. Throws sys::Error.
  net::Owned<SSL> expect(const policy::Host& host);

 private:
  /// An authority that has not been parsed yet. Parsing all of a system's would stall the loop.
  struct Root {
    std::shared_ptr<X509_NAME> subject;
    std::string der;
  };

  static int verify(X509_STORE_CTX* chain, void* self);
  void load_named(const X509_NAME* subject);
  void make_context();

  std::vector<Root> unparsed_;
  net::Owned<SSL_CTX> context_;
};

}  // namespace jail::proxy
