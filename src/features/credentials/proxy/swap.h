// Puts secrets in the place of their placeholders in the command's requests. It runs in the proxy
// process, and does no I/O.
#pragma once

#include <map>
#include <set>

#include "features/credentials/vault_protocol.h"
#include "proxy/http/head.h"

namespace jail::credentials {

/// A secret as the proxy has it.
struct KnownSecret {
  SecretInfo info;
  /// Empty until a connection to one of its hosts has needed it.
  std::optional<std::string> value;
};

/// Where a request is going.
struct Destination {
  const policy::Endpoint& target;
  const policy::Request& request;
  bool confidential;  ///< Over verified TLS, or to loopback.
};

/// Replaces the placeholders in one request, and records those that it leaves.
class PlaceholderSwap {
 public:
  /// For each placeholder that leaves unchanged, the secret's index and the reason.
  using Notes = std::set<std::pair<uint32_t, std::string>>;

  explicit PlaceholderSwap(const std::vector<KnownSecret>& secrets) : secrets_(secrets) {}

  /// Puts secrets in the place of the placeholders in the fields of `head`. True if it did.
  bool swap(proxy::HttpHead& head, const Destination& destination);
  /// Notes the placeholders in a request that gets no secret.
  void watch(const proxy::HttpHead& head);

  void note(const KnownSecret& secret, const std::string& why);
  const Notes& notes() const { return notes_; }
  /// The indices of the secrets that the request carries, or is signed with.
  const std::set<uint32_t>& used() const { return used_; }
  /// The base64 of each Basic login that has got a secret too short to be masked by itself, with
  /// what the command had sent in its place.
  const std::map<std::string, std::string>& short_logins() const { return short_logins_; }
  void note_use(const KnownSecret& secret) { used_.insert(index_of(secret)); }

 private:
  uint32_t index_of(const KnownSecret& secret) const {
    return static_cast<uint32_t>(&secret - secrets_.data());
  }
  bool swap_in(const std::string& header, std::string& text, const Destination& destination,
               bool& drop);

  const std::vector<KnownSecret>& secrets_;
  Notes notes_;
  std::set<uint32_t> used_;
  std::map<std::string, std::string> short_logins_;
};

}  // namespace jail::credentials
