#include "proxy/tls/trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "sys/error.h"

namespace jail::proxy {
namespace {

/// The subject of a certificate (RFC 5280, section 4.1), or null. It skips the public key, which is
/// what takes long to parse.
X509_NAME* read_subject(const std::string& der) {
  const auto* next = reinterpret_cast<const unsigned char*>(der.data());
  const unsigned char* end = next + der.size();
  long length = 0;
  int tag = 0;
  int tag_class = 0;
  const auto enter = [&] {
    constexpr int kError = 0x80;
    return (ASN1_get_object(&next, &length, &tag, &tag_class, end - next) & kError) == 0;
  };
  for (int depth = 0; depth < 2; ++depth) {  // The certificate, and its signed part.
    if (!enter()) return nullptr;
  }
  // The serial number, the algorithm, the issuer and the validity. A tagged version may come first.
  for (int skipped = 0; skipped < 4; next += length) {
    if (!enter()) return nullptr;
    if (tag_class == V_ASN1_UNIVERSAL) ++skipped;
  }
  return d2i_X509_NAME(nullptr, &next, end - next);
}

}  // namespace

void TlsTrust::add(const std::vector<std::string>& certificates) {
  net::start_openssl();
  for (const std::string& der : certificates) {
    std::shared_ptr<X509_NAME> subject(read_subject(der), X509_NAME_free);
    if (subject) unparsed_.push_back({std::move(subject), der});
  }
  ERR_clear_error();
}

void TlsTrust::load_named(const X509_NAME* subject) {
  std::erase_if(unparsed_, [&](const Root& root) {
    if (X509_NAME_cmp(root.subject.get(), subject) != 0) return false;
    const auto* bytes = reinterpret_cast<const unsigned char*>(root.der.data());
    const net::Owned<X509> parsed(d2i_X509(nullptr, &bytes, static_cast<long>(root.der.size())));
    if (parsed) X509_STORE_add_cert(SSL_CTX_get_cert_store(context_.get()), parsed.get());
    ERR_clear_error();
    return true;
  });
}

int TlsTrust::verify(X509_STORE_CTX* chain, void* self) {
  const auto* presented = X509_STORE_CTX_get0_untrusted(chain);
  for (int i = 0; i < sk_X509_num(presented); ++i) {
    const X509* certificate = sk_X509_value(presented, i);
    static_cast<TlsTrust*>(self)->load_named(X509_get_subject_name(certificate));
    static_cast<TlsTrust*>(self)->load_named(X509_get_issuer_name(certificate));
  }
  return X509_verify_cert(chain) == 1 ? 1 : 0;
}

void TlsTrust::make_context() {
  net::start_openssl();
  net::Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1) {
    throw sys::Error(net::openssl_problem());
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context.get(), verify, this);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  // Companies often hand out their issuing certificate rather than its root.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  context_ = std::move(context);
}

net::Owned<SSL> TlsTrust::expect(const policy::Host& host) {
  if (!context_) make_context();
  net::Owned<SSL> session(SSL_new(context_.get()));
  if (!session) throw sys::Error(net::openssl_problem());
  std::string name = host.text();
  SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const bool named =
      host.is_address()
          ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), name.c_str()) == 1
          : SSL_set1_host(session.get(), name.c_str()) == 1 &&
                SSL_set_tlsext_host_name(session.get(), name.data()) == 1;
  if (!named) throw sys::Error(net::openssl_problem());
  SSL_set_connect_state(session.get());
  return session;
}

}  // namespace jail::proxy
