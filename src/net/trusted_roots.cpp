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

std::string read_pem(const sys::Resolved& file) {
  return sys::read_file_at(AT_FDCWD, file.real).value_or("");
}

/// Returns the certificates in `text` that are not in `known`, and adds them to it.
std::string only_new(std::string_view text, std::set<std::string, std::less<>>& known) {
  std::string pem;
  for (const auto body : bodies_in(text)) {
    if (!known.emplace(body).second) continue;
    pem.append(kBegin).append("\n").append(body).append("\n").append(kEnd).append("\n");
  }
  return pem;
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
  // By way of `path`, so that each has the links that lead to the folder too.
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
  for (const auto& entry : sys::list_directory(AT_FDCWD, sys::resolve(kSystemFolder).real)) {
    if (!is_hashed_name(entry.name)) continue;
    const sys::Resolved file = sys::resolve(sys::join_path(kSystemFolder, entry.name));
    const std::string text = read_pem(file);
    const auto is_new = [&](std::string_view body) { return !known.contains(body); };
    if (std::ranges::any_of(bodies_in(text), is_new) && is_safe_(file))
      pem += only_new(text, known);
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
  std::string entries;
  size_t count = 0;
  for (const auto body : bodies_in(pem)) {
    const auto der = sys::from_base64(body);
    if (!der) continue;
    entries += big_endian(kTrustedCertificate, 4) + counted(std::to_string(++count), 2) +
               big_endian(0, 8) + counted("X.509", 2) + counted(*der, 4);
  }
  const std::string store =
      big_endian(kMagic, 4) + big_endian(kVersion, 4) + big_endian(count, 4) + entries;

  // The format's checksum starts with the password, in UTF-16, and these fixed words.
  std::string summed;
  for (const char c : std::string_view("changeit")) summed += big_endian(c, 2);
  summed += "Mighty Aphrodite" + store;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(summed.data()), summed.size(), digest.data());
  return store + std::string(digest.begin(), digest.end());
}

}  // namespace jail::net
