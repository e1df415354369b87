// Ownership of OpenSSL's objects, for the supervisor and the proxy process.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace jail::net {

/// Frees any of the OpenSSL objects that jail holds.
struct OpenSslFree {
  void operator()(SSL* object) const;
  void operator()(SSL_CTX* object) const;
  void operator()(X509* object) const;
  void operator()(EVP_PKEY* object) const;
  void operator()(BIO* object) const;
};
template <class T>
using Owned = std::unique_ptr<T, OpenSslFree>;

/// What OpenSSL last complained of. Empties its queue of errors.
std::string openssl_problem();

/// To be called before any other use of TLS or of certificates. Throws sys::Error.
void start_openssl();

}  // namespace jail::net
