#include "proxy/tls/server.h"

#include <openssl/ssl.h>

namespace jail::proxy {
namespace {

constexpr size_t kMaxCertificates = 256;  // Under a wildcard, the command chooses the names.
constexpr const char* kSuites =
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";

void require_openssl(bool success) {
  if (!success) throw sys::Error("cannot use a certificate: " + net::openssl_problem());
}

int choose_http1(SSL* /*session*/, const unsigned char** chosen, unsigned char* size,
                 const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
  for (unsigned at = 0; at < offered_size; at += offered[at] + 1U) {
    const std::string_view name(reinterpret_cast<const char*>(offered + at + 1), offered[at]);
    if (name != "http/1.1" && name != "http/1.0") continue;
    *chosen = offered + at + 1;
    *size = offered[at];
    return SSL_TLSEXT_ERR_OK;
  }
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

net::Owned<SSL_CTX> new_server_context() {
  net::start_openssl();
  net::Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()));
  require_openssl(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1);
  // The fastest cipher first, unless the client has no hardware for AES and asks for ChaCha20.
  require_openssl(SSL_CTX_set_ciphersuites(context.get(), kSuites) == 1);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                         SSL_OP_CIPHER_SERVER_PREFERENCE |
                                         SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_alpn_select_cb(context.get(), choose_http1, nullptr);
  return context;
}

}  // namespace

void TlsServer::add(const std::string& host, const net::protocol::Certificate& issued) {
  if (!context_) context_ = new_server_context();
  const auto* der = reinterpret_cast<const unsigned char*>(issued.key.data());
  if (!key_) key_.reset(d2i_AutoPrivateKey(nullptr, &der, static_cast<long>(issued.key.size())));
  der = reinterpret_cast<const unsigned char*>(issued.certificate.data());
  net::Owned<X509> parsed(d2i_X509(nullptr, &der, static_cast<long>(issued.certificate.size())));
  require_openssl(key_ && parsed);
  if (certificates_.size() >= kMaxCertificates) certificates_.clear();
  certificates_[host] = std::move(parsed);
}

sys::Task<net::Owned<SSL>> TlsServer::new_session(Permit& permit) {
  const std::string host = permit.target().host.text();
  if (!certificates_.contains(host)) {
    const net::protocol::Certificate issued = co_await permit.certificate();
    add(host, issued);
  }
  net::Owned<SSL> session(SSL_new(context_.get()));
  require_openssl(session &&
                  SSL_use_certificate(session.get(), certificates_.at(host).get()) == 1 &&
                  SSL_use_PrivateKey(session.get(), key_.get()) == 1);
  SSL_set_accept_state(session.get());
  co_return session;
}

}  // namespace jail::proxy
