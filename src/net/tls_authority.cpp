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

using Extensions = std::vector<std::pair<int, std::string>>;

void need(bool success) {
  if (!success) throw sys::Error("cannot make a certificate: " + openssl_problem());
}

Owned<EVP_PKEY> new_key() {
  Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  need(key != nullptr);
  return key;
}

/// X509_set_pubkey() would also decode the key again, for which OpenSSL 3.0 first builds a table of
/// all its decoders.
bool set_public_key(X509* certificate, EVP_PKEY* key) {
  unsigned char* point = nullptr;
  const auto size = static_cast<int>(EVP_PKEY_get1_encoded_public_key(key, &point));
  if (size > 0 && X509_PUBKEY_set0_param(X509_get_X509_PUBKEY(certificate),
                                         OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                                         OBJ_nid2obj(NID_X9_62_prime256v1), point, size) == 1)
    return true;
  OPENSSL_free(point);
  return false;
}

/// Without an `issuer`, the certificate is self-signed.
Owned<X509> issue(const std::string& subject, EVP_PKEY* key, const Extensions& extensions,
                  X509* issuer, EVP_PKEY* issuer_key) {
  Owned<X509> owned(X509_new());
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
       X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 && set_public_key(made, key));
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

/// X.509 leaves a type of name unconstrained if no entry mentions it, so DNS names and IP addresses
/// always get one each.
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

template <class T>
std::string to_der(int (*write)(const T*, unsigned char**), const T* object) {
  const int size = write(object, nullptr);
  need(size > 0);
  std::string der(size, '\0');
  auto* next = reinterpret_cast<unsigned char*>(der.data());
  need(write(object, &next) == size);
  return der;
}

}  // namespace

TlsAuthority::TlsAuthority(const std::vector<policy::HostPattern>& names) {
  start_openssl();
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
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  need(out && PEM_write_bio_X509(out.get(), certificate_.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<size_t>(size)};
}

std::string TlsAuthority::save() const {
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  need(out &&
       PEM_write_bio_PrivateKey(out.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return certificate().append(text, static_cast<size_t>(size));
}

TlsAuthority TlsAuthority::restore(const std::string& saved) {
  TlsAuthority authority(std::vector<policy::HostPattern>{});
  const Owned<BIO> in(BIO_new_mem_buf(saved.data(), static_cast<int>(saved.size())));
  authority.certificate_.reset(PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr));
  authority.key_.reset(PEM_read_bio_PrivateKey(in.get(), nullptr, nullptr, nullptr));
  need(authority.certificate_ && authority.key_);
  return authority;
}

protocol::Certificate TlsAuthority::certify(const policy::Host& host) {
  if (!server_key_) server_key_ = new_key();
  const Extensions extensions = {
      {NID_basic_constraints, "critical,CA:false"},
      {NID_key_usage, "critical,digitalSignature"},
      {NID_ext_key_usage, "serverAuth"},
      {NID_authority_key_identifier, "keyid"},
      {NID_subject_alt_name, (host.is_address() ? "IP:" : "DNS:") + host.text()}};
  const Owned<X509> leaf =
      issue("jail stand-in", server_key_.get(), extensions, certificate_.get(), key_.get());
  return {to_der(i2d_X509, leaf.get()), to_der(i2d_PrivateKey, server_key_.get())};
}

}  // namespace jail::net
