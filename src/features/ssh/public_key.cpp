#include "features/ssh/public_key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "net/bytes.h"
#include "sys/codec.h"

namespace jail::ssh {
namespace {

template <class T, void (*release)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), release>>;
using PublicKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Number = Owned<BIGNUM, BN_free>;

enum class Family { ed25519, ecdsa, rsa };

struct Algorithm {
  std::string_view name;  ///< As a signature gives it.
  std::string_view key_type;
  Family family;
  const char* digest;
  const char* curve = nullptr;
};

constexpr Algorithm kAlgorithms[] = {
    {"ssh-ed25519", "ssh-ed25519", Family::ed25519, nullptr},
    {"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256", Family::ecdsa, "SHA256", "P-256"},
    {"ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384", Family::ecdsa, "SHA384", "P-384"},
    {"ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521", Family::ecdsa, "SHA512", "P-521"},
    {"rsa-sha2-256", "ssh-rsa", Family::rsa, "SHA256"},
    {"rsa-sha2-512", "ssh-rsa", Family::rsa, "SHA512"},
};

constexpr std::string_view kCertificateSuffix = "-cert-v01@openssh.com";
constexpr uint32_t kHostCertificate = 2;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

Number read_number(net::ByteReader& reader) {
  const std::string_view bytes = reader.counted(kLength);
  return Number(BN_bin2bn(raw(bytes), static_cast<int>(bytes.size()), nullptr));
}

uint64_t read_time(net::ByteReader& reader) {
  const uint64_t high = reader.number(4);
  return high << 32 | reader.number(4);
}

PublicKey key_from(const char* type, OSSL_PARAM_BLD* fields) {
  const Owned<OSSL_PARAM, OSSL_PARAM_free> list(OSSL_PARAM_BLD_to_param(fields));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> maker(
      EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  if (list && maker && EVP_PKEY_fromdata_init(maker.get()) == 1)
    EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_PUBLIC_KEY, list.get());
  return PublicKey(key);
}

/// The caller has already read the key's type from `key`.
PublicKey read_key(const Algorithm& algorithm, net::ByteReader& key) {
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> fields(OSSL_PARAM_BLD_new());
  if (!fields) return nullptr;
  if (algorithm.family == Family::rsa) {
    const Number exponent = read_number(key);
    const Number modulus = read_number(key);
    OSSL_PARAM_BLD_push_BN(fields.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    OSSL_PARAM_BLD_push_BN(fields.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    return key_from("RSA", fields.get());
  }
  if (algorithm.family == Family::ecdsa) {
    key.counted(kLength);  // The curve, which the type has named already.
    OSSL_PARAM_BLD_push_utf8_string(fields.get(), OSSL_PKEY_PARAM_GROUP_NAME, algorithm.curve, 0);
  }
  const std::string_view point = key.counted(kLength);
  if (point.empty()) return nullptr;
  OSSL_PARAM_BLD_push_octet_string(fields.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                   point.size());
  return key_from(algorithm.family == Family::ecdsa ? "EC" : "ED25519", fields.get());
}

/// SSH sends the two numbers one after the other, and OpenSSL wants them in DER.
std::string ecdsa_as_der(std::string_view numbers) {
  net::ByteReader reader(numbers);
  Number r = read_number(reader);
  Number s = read_number(reader);
  const Owned<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
  if (!reader.ok() || reader.left() != 0 || !pair || !r || !s) return {};
  ECDSA_SIG_set0(pair.get(), r.release(), s.release());
  std::string der(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0), '\0');
  auto* out = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) i2d_ECDSA_SIG(pair.get(), &out);
  return der;
}

bool verify_with(const Algorithm& algorithm, EVP_PKEY* key, std::string proof,
                 std::string_view data) {
  if (algorithm.family == Family::ecdsa) proof = ecdsa_as_der(proof);
  // Some servers leave out leading zeros.
  const auto size = static_cast<size_t>(EVP_PKEY_get_size(key));
  if (algorithm.family == Family::rsa && proof.size() < size)
    proof.insert(0, size - proof.size(), '\0');
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> check(EVP_MD_CTX_new());
  return check &&
         EVP_DigestVerifyInit_ex(check.get(), nullptr, algorithm.digest, nullptr, nullptr, key,
                                 nullptr) == 1 &&
         EVP_DigestVerify(check.get(), raw(proof), proof.size(), raw(data), data.size()) == 1;
}

}  // namespace

bool verify(std::string_view key, std::string_view signature, std::string_view data) {
  net::ByteReader key_reader(key);
  net::ByteReader reader(signature);
  const std::string_view key_type = key_reader.counted(kLength);
  const std::string_view name = reader.counted(kLength);
  const std::string proof(reader.counted(kLength));
  if (!reader.ok() || reader.left() != 0) return false;
  for (const Algorithm& algorithm : kAlgorithms) {
    if (algorithm.name != name || algorithm.key_type != key_type) continue;
    const PublicKey parsed = read_key(algorithm, key_reader);
    const bool good = parsed && key_reader.ok() && key_reader.left() == 0 &&
                      verify_with(algorithm, parsed.get(), proof, data);
    ERR_clear_error();  // The next TLS call on this thread would take them for its own.
    return good;
  }
  return false;
}

std::optional<Certificate> parse_host_certificate(std::string_view bytes) {
  net::ByteReader reader(bytes);
  std::string_view type = reader.counted(kLength);
  if (!type.ends_with(kCertificateSuffix)) return {};
  type.remove_suffix(kCertificateSuffix.size());
  reader.counted(kLength);  // The nonce.

  Certificate certificate{.key = net::counted(type, kLength)};
  for (int fields = type == "ssh-ed25519" ? 1 : 2; fields > 0; --fields)
    certificate.key += net::counted(reader.counted(kLength), kLength);
  reader.take(8);  // The serial number.
  const uint32_t kind = reader.number(4);
  reader.counted(kLength);  // The issuer's label for it.
  net::ByteReader names(reader.counted(kLength));
  while (names.ok() && names.left() > 0) certificate.names.emplace_back(names.counted(kLength));
  certificate.valid_from = read_time(reader);
  certificate.valid_until = read_time(reader);
  const std::string_view critical_options = reader.counted(kLength);
  reader.counted(kLength);  // Extensions.
  reader.counted(kLength);  // Reserved.
  certificate.authority = reader.counted(kLength);
  certificate.signed_part = bytes.substr(0, bytes.size() - reader.left());
  certificate.signature = reader.counted(kLength);
  if (!reader.ok() || reader.left() != 0 || !names.ok()) return {};
  if (kind != kHostCertificate || !critical_options.empty()) return {};
  return certificate;
}

std::string plain_key(std::string_view bytes) {
  const auto certificate = parse_host_certificate(bytes);
  return certificate ? certificate->key : std::string(bytes);
}

std::string fingerprint(std::string_view key) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(raw(key), key.size(), digest.data());
  const std::string encoded = sys::to_base64(std::string(digest.begin(), digest.end()));
  return "SHA256:" + encoded.substr(0, encoded.find('='));
}

}  // namespace jail::ssh
