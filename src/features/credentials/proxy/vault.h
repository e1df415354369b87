#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/credentials/proxy/mask.h"
#include "features/credentials/proxy/sigv4.h"
#include "net/observer.h"
#include "net/refusals.h"
#include "policy/request.h"

namespace jail::credentials {

/// A secret, what the command holds in its place, and where the one becomes the other.
struct Secret {
  std::string name;
  std::string placeholder;
  std::vector<policy::Scope> scopes;
  /// Asked at each use. It gives "" if there turned out to be none.
  std::function<std::string()> value;
  /// The placeholder is only the end of the word that the command holds.
  bool ends_word = false;
  /// Set for a key that signs requests. The placeholder then stands for its id.
  std::optional<sigv4::Key> signing_key;
};

/// Where a request is going.
struct Destination {
  const policy::Endpoint& target;
  const policy::Request& request;
  bool confidential;        ///< Over verified TLS, or to loopback.
  net::Observer* observer;  ///< May be null.
};

/// The secrets of a run.
class Vault {
 public:
  /// Of those that share a placeholder, the last whose scope fits is used.
  void add(Secret secret);
  /// From now on, `secret` is masked in every response.
  void conceal(const std::string& secret, const std::string& placeholder);

  bool covers(const policy::Endpoint& target) const;
  const std::vector<Secret>& secrets() const { return secrets_; }
  const Masks& masks() const { return masks_; }

  /// Puts secrets in the place of the placeholders in the fields of `head`. True if it did.
  bool swap(proxy::HttpHead& head, const Destination& destination);
  /// Notes the placeholders in a request that gets no secret.
  void watch(const proxy::HttpHead& head, const policy::Endpoint& target, net::Observer* observer);

  /// The one place that records a placeholder that left unchanged.
  void note(const Secret& secret, const policy::Endpoint& target, const std::string& why,
            net::Observer* observer);
  std::vector<net::Refusal> unswapped() const { return unswapped_.list(); }

 private:
  bool swap_in(const std::string& header, std::string& text, const Destination& destination,
               bool& drop);

  std::vector<Secret> secrets_;
  Masks masks_;
  net::Refusals unswapped_;
};

/// "METHOD /path", short and safe to print. The query may hold secrets, and is left out.
std::string describe(const policy::Request& request);

}  // namespace jail::credentials
