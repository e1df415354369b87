#include "net/trusted_roots.h"

#include <fcntl.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <set>

#include "net/bytes.h"
#include "sys/codec.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::net {
namespace {

constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt",
                                       "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                       "/etc/ssl/cert.pem"};

/// The base64 text between each BEGIN and END line.
std::vector<std::string_view> bodies_in(std::string_view pem) {
  std::vector<std::string_view> bodies;
  for (size_t end = pem.find(kEnd); end != std::string_view::npos; end = pem.find(kEnd)) {
    // The last opening counts. rfind() would find it too, but it compares at every byte.
    std::string_view body = pem.substr(0, end);
    for (size_t begin = 0; (begin = body.find(kBegin)) != std::string_view::npos;)
      body.remove_prefix(begin + kBegin.size());
    if (body.size() < end) bodies.push_back(sys::trim(body));
    pem.remove_prefix(end + kEnd.size());
  }
  return bodies;
}

std::string read_pem(const sys::Resolved& file) {
  return sys::read_file_at(AT_FDCWD, file.real).value_or("");
}

/// Returns the certificates in `text` that are not in `known`, and adds them to it.
std::string only_new(std::string_view text, std::set<std::string, std::less<>>& known) {
  std::string pem;
  pem.reserve(text.size());
  for (const auto body : bodies_in(text)) {
    if (!known.emplace(body).second) continue;
    pem.append(kBegin).append("\n").append(body).append("\n").append(kEnd).append("\n");
  }
  return pem;
}

/// Follows symlinks without checking them, so what it returns must not be trusted.
std::string peek_at(const std::string& path) try {
  return sys::read_file(path).value_or("");
} catch (const sys::Error& error) {
  errno = error.code();
  if (errno != EFBIG && errno != 0) sys::throw_if_fault("read", path);
  return "";
}

/// Such as "5ed36f99.0", which is what OpenSSL looks for in a folder.
bool is_hashed_name(std::string_view name) {
  return name.size() > 9 && name.find_first_not_of("0123456789abcdef") == 8 && name[8] == '.' &&
         name.find_first_not_of("0123456789", 9) == std::string_view::npos;
}

}  // namespace

std::vector<sys::Resolved> certificate_files(const std::string& path) {
  const sys::Resolved place = sys::resolve(path);
  if (!place.is_directory()) return {place};
  std::vector<sys::Resolved> files;
  // Resolve through `path`, so that each result also lists the symlinks that lead to the folder.
  for (const auto& entry : sys::list_directory(AT_FDCWD, place.real))
    files.push_back(sys::resolve(sys::join_path(path, entry.name)));
  return files;
}

sys::Resolved system_bundle() {
  for (const char* path : kSystemBundles) {
    sys::Resolved bundle = sys::resolve(path);
    const auto info = bundle.exists() ? sys::stat_at(AT_FDCWD, bundle.real) : std::nullopt;
    if (info && info->st_size > 0 && sys::can_access(bundle.real, R_OK)) return bundle;
  }
  return {};
}

TrustedRoots::TrustedRoots(const sys::Strings& extra, IsSafe is_safe)
    : is_safe_(std::move(is_safe)) {
  std::set<std::string, std::less<>> known;
  const auto read = [&](const sys::Resolved& file) {
    if (!file.exists()) return std::string();
    // The file is judged after it is read, so that a change in between counts against it.
    const std::string text = read_pem(file);
    if (is_safe_(file)) safe_ += text + '\n';
    return only_new(text, known);
  };
  system_ = read(system_bundle());
  // NODE_EXTRA_CA_CERTS gets only the extra ones, so that list must be complete even where the
  // system has them too.
  known.clear();
  for (const auto& path : extra) {
    for (const sys::Resolved& file : certificate_files(path)) extra_ += read(file);
  }
}

sys::Strings TrustedRoots::read_all() const {
  std::set<std::string, std::less<>> known;
  std::string pem = only_new(safe_, known);
  for (const auto& entry : sys::list_directory(AT_FDCWD, sys::resolve(kSystemAuthorities).real)) {
    if (!is_hashed_name(entry.name)) continue;
    // Nearly all of them are in the bundle too, and each lies behind two symlinks.
    const std::string path = sys::join_path(kSystemAuthorities, entry.name);
    const auto is_new = [&](std::string_view body) { return !known.contains(body); };
    if (std::ranges::none_of(bodies_in(peek_at(path)), is_new)) continue;
    const sys::Resolved file = sys::resolve(path);
    const std::string text = read_pem(file);
    if (is_safe_(file)) pem += only_new(text, known);
  }
  sys::Strings certificates;
  for (const auto body : bodies_in(pem)) {
    if (auto der = sys::from_base64(body)) certificates.push_back(std::move(*der));
  }
  return certificates;
}

std::string java_key_store(std::string_view pem) {
  constexpr size_t kMagic = 0xfeedfeed;
  constexpr size_t kVersion = 2;
  constexpr size_t kTrustedCertificate = 2;
  // The format's checksum starts with the password, in UTF-16, and these fixed words.
  std::string bytes;
  bytes.reserve(pem.size());
  for (const char c : std::string_view("changeit")) bytes += big_endian(c, 2);
  const size_t start = bytes.append("Mighty Aphrodite").size();

  const size_t count_at = bytes.append(big_endian(kMagic, 4) + big_endian(kVersion, 4)).size();
  size_t count = 0;
  for (const auto body : bodies_in(pem)) {
    const auto der = sys::from_base64(body);
    if (!der) continue;
    bytes += big_endian(kTrustedCertificate, 4) + counted(std::to_string(++count), 2) +
             big_endian(0, 8) + counted("X.509", 2) + counted(*der, 4);
  }
  bytes.insert(count_at, big_endian(count, 4));

  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  bytes.erase(0, start).append(digest.begin(), digest.end());
  return bytes;
}

}  // namespace jail::net
