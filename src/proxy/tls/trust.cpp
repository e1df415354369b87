#include "proxy/tls/trust.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <set>

#include "net/bytes.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::proxy {
namespace {

constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
constexpr const char* kSystemFolder = "/etc/ssl/certs";
constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt",
                                       "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                       "/etc/ssl/cert.pem"};

/// What stands between each pair of markers.
std::vector<std::string_view> bodies_in(std::string_view pem) {
  std::vector<std::string_view> bodies;
  for (size_t end = pem.find(kEnd); end != std::string_view::npos; end = pem.find(kEnd)) {
    const size_t begin = pem.rfind(kBegin, end);
    if (begin != std::string_view::npos && begin + kBegin.size() <= end) {
      bodies.push_back(sys::trim(pem.substr(0, end).substr(begin + kBegin.size())));
    }
    pem.remove_prefix(end + kEnd.size());
  }
  return bodies;
}

/// The certificates at `path` that `known` lacks, which then has them.
std::string read_new(const std::string& path, std::set<std::string, std::less<>>& known) {
  const sys::Resolved place = sys::resolve(path);
  sys::Strings files = {place.real};
  for (const auto& entry : sys::list_directory(AT_FDCWD, place.real)) {
    files.push_back(sys::resolve(sys::join_path(place.real, entry.name)).real);
  }
  std::string pem;
  for (const auto& file : files) {
    const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
    for (const auto body : bodies_in(text)) {
      if (!known.emplace(body).second) continue;
      pem.append(kBegin).append("\n").append(body).append("\n").append(kEnd).append("\n");
    }
  }
  return pem;
}

void add_all(X509_STORE* store, std::string_view pem) {
  for (const auto body : bodies_in(pem)) {
    const std::string der = sys::from_base64(body).value_or("");
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    const Owned<X509> certificate(d2i_X509(nullptr, &bytes, static_cast<long>(der.size())));
    if (certificate) X509_STORE_add_cert(store, certificate.get());
  }
  ERR_clear_error();
}

}  // namespace

TlsTrust::TlsTrust(const sys::Strings& extra) {
  std::set<std::string, std::less<>> known;
  for (const char* bundle : kSystemBundles) {
    if (system_.empty()) system_ = read_new(bundle, known);
  }
  // Node takes only the extra ones, so those must be whole even where the system has them too.
  known.clear();
  for (const auto& path : extra) extra_ += read_new(path, known);
}

void TlsTrust::load() {
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1) {
    throw sys::Error(openssl_problem());
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  X509_STORE* store = SSL_CTX_get_cert_store(context.get());
  // Companies often hand out their issuing certificate rather than its root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  add_all(store, extra_);
  // Parsing a whole bundle stalls the loop. A folder with an index is read as needed, unless it has
  // only a few that were added by hand.
  const auto is_index = [](const sys::Entry& entry) { return entry.name.ends_with(".0"); };
  const auto entries = sys::list_directory(AT_FDCWD, sys::resolve(kSystemFolder).real);
  const size_t indexed = std::ranges::count_if(entries, is_index);
  if (indexed == 0 || X509_STORE_load_path(store, kSystemFolder) != 1 ||
      indexed < bodies_in(system_).size() / 2) {
    add_all(store, system_);
  }
  context_ = std::move(context);
}

Owned<SSL> TlsTrust::expect(const policy::Host& host) {
  if (!context_) load();
  Owned<SSL> session(SSL_new(context_.get()));
  if (!session) throw sys::Error(openssl_problem());
  std::string name = host.text();
  SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const bool named =
      host.is_address()
          ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), name.c_str()) == 1
          : SSL_set1_host(session.get(), name.c_str()) == 1 &&
                SSL_set_tlsext_host_name(session.get(), name.data()) == 1;
  if (!named) throw sys::Error(openssl_problem());
  SSL_set_connect_state(session.get());
  return session;
}

std::string java_key_store(std::string_view pem) {
  constexpr size_t kMagic = 0xfeedfeed;
  constexpr size_t kVersion = 2;
  constexpr size_t kTrustedCertificate = 2;
  std::string entries;
  size_t count = 0;
  for (const auto body : bodies_in(pem)) {
    const auto der = sys::from_base64(body);
    if (!der) continue;
    entries += net::big_endian(kTrustedCertificate, 4) + net::counted(std::to_string(++count), 2) +
               net::big_endian(0, 8) + net::counted("X.509", 2) + net::counted(*der, 4);
  }
  const std::string store = net::big_endian(kMagic, 4) + net::big_endian(kVersion, 4) +
                            net::big_endian(count, 4) + entries;

  // The format's checksum starts with the password, in UTF-16, and these fixed words.
  std::string summed;
  for (const char c : std::string_view("changeit")) summed += net::big_endian(c, 2);
  summed += "Mighty Aphrodite" + store;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(summed.data()), summed.size(), digest.data());
  return store + std::string(digest.begin(), digest.end());
}

}  // namespace jail::proxy
