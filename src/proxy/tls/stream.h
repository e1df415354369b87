#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>

#include "net/stream.h"

namespace jail::proxy {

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

/// TLS on top of another stream, in the role that `session` was set up for.
class TlsStream final : public net::Stream {
 public:
  /// Takes over what `below` has read and not used.
  TlsStream(Owned<SSL> session, net::Stream& below);
  TlsStream(Owned<SSL> session, std::unique_ptr<net::Stream> below);

  /// Throws sys::Error with the reason. Its code is EPIPE if the peer only left.
  sys::Task<> handshake();

  sys::Task<bool> fill() override;
  sys::Task<bool> write(std::string_view bytes) override;
  void end_output() override;
  void abort() override { below_.abort(); }
  bool is_silent() override;

 private:
  int decrypt();
  void feed();
  sys::Task<bool> flush();
  sys::Task<> take_leave();

  std::unique_ptr<net::Stream> owned_;
  net::Stream& below_;
  Owned<SSL> session_;
  std::optional<sys::Task<>> leaving_;
};

}  // namespace jail::proxy
