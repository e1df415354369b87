#include "net/openssl.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "sys/error.h"

namespace jail::net {

void OpenSslFree::operator()(SSL* object) const { SSL_free(object); }
void OpenSslFree::operator()(SSL_CTX* object) const { SSL_CTX_free(object); }
void OpenSslFree::operator()(X509* object) const { X509_free(object); }
void OpenSslFree::operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
void OpenSslFree::operator()(BIO* object) const { BIO_free(object); }

std::string openssl_problem() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "TLS failed";
}

void start_openssl() {
  // The system's openssl.cnf may name modules, which a static OpenSSL cannot load.
  if (OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr) != 1) {
    throw sys::Error("cannot start OpenSSL: " + openssl_problem());
  }
}

}  // namespace jail::net
