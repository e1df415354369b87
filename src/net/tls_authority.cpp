#include "net/tls_authority.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <set>

#include "sys/error.h"
#include "sys/hash.h"
#include "sys/text.h"

namespace jail::net {
namespace {

constexpr long kDay = 24L * 60 * 60;
constexpr long kLifetime = 365 * kDay;
constexpr size_t kMaxIssued = 256;  // Under a wildcard, the command chooses the names.

using Extensions = std::vector<std::pair<int, std::string>>;

void need(bool success) {
  if (!success) throw sys::Error("cannot make a certificate: " + proxy::openssl_problem());
}

proxy::Owned<EVP_PKEY> new_key() {
  proxy::Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  need(key != nullptr);
  return key;
}

/// Without an `issuer`, the certificate is its own.
proxy::Owned<X509> issue(const std::string& subject, EVP_PKEY* key, const Extensions& extensions,
                         X509* issuer, EVP_PKEY* issuer_key) {
  proxy::Owned<X509> owned(X509_new());
  X509* made = owned.get();
  need(made != nullptr);
  if (issuer == nullptr) issuer = made;
  const auto* name = reinterpret_cast<const unsigned char*>(subject.c_str());
  const uint64_t serial = std::stoull("1" + sys::random_hex(7), nullptr, 16);
  need(X509_set_version(made, X509_VERSION_3) == 1 &&
       ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial) == 1 &&
       X509_gmtime_adj(X509_getm_notBefore(made), -kDay) != nullptr &&
       X509_gmtime_adj(X509_getm_notAfter(made), kLifetime) != nullptr &&
       X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC, name, -1, -1,
                                  0) == 1 &&
       X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 &&
       X509_set_pubkey(made, key) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str());
    const bool added = extension != nullptr && X509_add_ext(made, extension, -1) == 1;
    X509_EXTENSION_free(extension);
    need(added);
  }
  need(X509_sign(made, issuer_key, EVP_sha256()) > 0);
  return owned;
}

/// A kind of name that no entry mentions would be free, so both kinds always get one.
std::string constraints(const std::vector<policy::HostPattern>& names) {
  std::set<std::string> entries = {"DNS:localhost", "IP:127.0.0.1/255.255.255.255"};
  const std::string six_mask = "/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
  for (const auto& pattern : names) {
    const auto host = pattern.exact_host();
    if (pattern.is_any()) return "";
    if (!host) {
      const std::string text = pattern.str();
      entries.insert("DNS:" + text.substr(2, text.find(':') - 2));
    } else if (host->is_address()) {
      const bool four = host->kind() == policy::Host::Kind::ipv4;
      entries.insert("IP:" + host->text() + (four ? "/255.255.255.255" : six_mask));
    } else {
      entries.insert("DNS:" + host->text());
    }
  }
  return "critical,permitted;" + sys::join({entries.begin(), entries.end()}, ",permitted;");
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

}  // namespace

TlsAuthority::TlsAuthority(const std::vector<policy::HostPattern>& names) {
  // The host's configuration may name modules, which a static OpenSSL cannot load.
  need(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr) == 1);
  key_ = new_key();
  Extensions extensions = {{NID_basic_constraints, "critical,CA:true,pathlen:0"},
                           {NID_key_usage, "critical,keyCertSign"},
                           {NID_subject_key_identifier, "hash"}};
  if (std::string limits = constraints(names); !limits.empty()) {
    extensions.emplace_back(NID_name_constraints, std::move(limits));
  }
  certificate_ = issue("jail " + sys::random_hex(6), key_.get(), extensions, nullptr, key_.get());
}

std::string TlsAuthority::certificate() const {
  const proxy::Owned<BIO> out(BIO_new(BIO_s_mem()));
  need(out && PEM_write_bio_X509(out.get(), certificate_.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<size_t>(size)};
}

proxy::Owned<SSL> TlsAuthority::impersonate(const policy::Host& host) {
  if (!context_) {
    server_key_ = new_key();
    context_.reset(SSL_CTX_new(TLS_server_method()));
    need(context_ && SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION) == 1);
    SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_mode(context_.get(), SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context_.get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context_.get(), 0);
    SSL_CTX_set_alpn_select_cb(context_.get(), choose_http1, nullptr);
  }
  if (issued_.size() >= kMaxIssued) issued_.clear();
  proxy::Owned<X509>& certificate = issued_[host.text()];
  if (!certificate) {
    const Extensions extensions = {
        {NID_basic_constraints, "critical,CA:false"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_authority_key_identifier, "keyid"},
        {NID_subject_alt_name, (host.is_address() ? "IP:" : "DNS:") + host.text()}};
    certificate =
        issue("jail stand-in", server_key_.get(), extensions, certificate_.get(), key_.get());
  }
  proxy::Owned<SSL> session(SSL_new(context_.get()));
  need(session && SSL_use_certificate(session.get(), certificate.get()) == 1 &&
       SSL_use_PrivateKey(session.get(), server_key_.get()) == 1);
  SSL_set_accept_state(session.get());
  return session;
}

}  // namespace jail::net
