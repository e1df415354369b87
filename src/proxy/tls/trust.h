#pragma once

#include <string>

#include "policy/host.h"
#include "proxy/tls/stream.h"
#include "sys/text.h"

namespace jail::proxy {

/// The authorities that the host trusts, in the forms that jail and the programs inside need.
class TlsTrust {
 public:
  /// The system's, and those in `extra`: PEM files and folders of them. Missing ones are skipped.
  explicit TlsTrust(const sys::Strings& extra);

  /// As PEM, with nothing but certificates.
  const std::string& system() const { return system_; }
  const std::string& extra() const { return extra_; }

  /// A client's side of a connection that only `host` can complete. Throws sys::Error.
  Owned<SSL> expect(const policy::Host& host);

 private:
  void load();

  std::string system_;
  std::string extra_;
  Owned<SSL_CTX> context_;
};

/// The certificates of `pem` as a key store in Java's JKS format.
std::string java_key_store(std::string_view pem);

}  // namespace jail::proxy
