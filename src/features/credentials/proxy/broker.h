#pragma once

#include <memory>
#include <optional>

#include "features/credentials/proxy/oauth.h"
#include "features/credentials/proxy/vault.h"
#include "net/gate.h"
#include "net/tls_authority.h"
#include "proxy/tls/trust.h"

namespace jail::credentials {

/// How one request, which the broker has let through, has to be carried.
struct Passage {
  const Masks* masks = nullptr;  ///< For the response, if it could hold a secret.
  bool carries_secret = false;
  std::optional<std::string> body;  ///< Set if it had to be read first.
  std::optional<TokenExchange> tokens;
  std::shared_ptr<void> memory;  ///< The body's share of kMaxHeldBytes.
};

/// Stands between the command and the hosts that have a credential or a rule.
class RequestBroker {
 public:
  /// `rules` must outlive it. Throws sys::Error.
  RequestBroker(const policy::Network& rules, std::shared_ptr<Vault> vault,
                std::vector<TokenEndpoint> token_endpoints, const sys::Strings& ca_files);

  /// Whether requests to `target` have to be read, and so its TLS opened.
  bool inspects(const policy::Endpoint& target) const;
  /// Whether a secret may be sent to `target`.
  bool has_secrets(const policy::Endpoint& target) const;

  /// Judges a request whose head has been read, and rewrites that head. Throws a Failure.
  sys::Task<> admit(net::Gate& gate, proxy::HttpReader& reader, const net::Permit& permit, bool tls,
                    Passage& passage);

  net::TlsAuthority& authority() { return authority_; }
  proxy::TlsTrust& trust() { return trust_; }

 private:
  policy::Request check(net::Gate& gate, proxy::HttpHead& head,
                        const policy::Endpoint& target) const;
  sys::Task<> add_secrets(net::Gate& gate, proxy::HttpReader& reader,
                          const Destination& destination, Passage& passage);
  sys::Task<> hold_body(proxy::HttpReader& reader, size_t limit, Passage& passage);
  sys::Task<> sign(net::Gate& gate, proxy::HttpReader& reader, const Destination& destination,
                   Passage& passage);

  const policy::Network& rules_;
  std::shared_ptr<Vault> vault_;
  std::vector<TokenEndpoint> token_endpoints_;
  net::TlsAuthority authority_;
  proxy::TlsTrust trust_;
  size_t held_bytes_ = 0;
};

}  // namespace jail::credentials
