// Requests to a login's token endpoint. This runs in the proxy process, and parses the command's
// request and the server's answer. The lock and the stored tokens stay in the supervisor.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "features/credentials/proxy/mask.h"
#include "features/credentials/vault_protocol.h"
#include "proxy/extension.h"

namespace jail::credentials {

/// A request that either logs in, or refreshes with the placeholder.
struct TokenRequest {
  /// Empty for any other request, which gets none of the login's tokens.
  static std::optional<TokenRequest> recognise(const LoginInfo& login, const proxy::HttpHead& head,
                                               const std::string& body);

  /// The body to send in place of the command's.
  std::string body_with(const std::string& refresh_token) const;

  std::string body;
  std::map<std::string, std::string> fields;
  bool json = false;
  bool new_login = false;
};

/// Carries one TokenRequest. The real tokens do not reach the command.
class TokenExchange final : public proxy::CustomExchange {
 public:
  /// What outlives every exchange.
  struct Shared {
    sys::Loop& loop;
    const proxy::ServiceLink& vault;
    const std::vector<LoginInfo>& logins;
    Masks& masks;
  };

  TokenExchange(Shared shared, net::protocol::ConnectionId connection, uint32_t login,
                TokenRequest request)
      : shared_(shared), connection_(connection), login_(login), request_(std::move(request)) {}
  TokenExchange(const TokenExchange&) = delete;
  TokenExchange& operator=(const TokenExchange&) = delete;
  ~TokenExchange() override;

  /// Waits for other refreshes to end. Throws a Failure.
  sys::Task<> lock();
  /// It takes no notice of a client that leaves, as a refresh token is spent once it is sent.
  sys::Task<std::string> run(proxy::HttpHead head, net::Stream& server) override;

 private:
  bool is_lent() const { return shared_.logins[login_].is_lent && !request_.new_login; }
  sys::Task<std::string> answer_from_store();
  sys::Task<bool> try_lock();
  sys::Task<bool> was_renewed_outside();
  sys::Task<std::string> converse(proxy::HttpHead head, net::Stream& server);
  sys::Task<std::string> keep_tokens(std::string body);

  Shared shared_;
  net::protocol::ConnectionId connection_;
  uint32_t login_;
  TokenRequest request_;
  std::string refresh_token_;
};

}  // namespace jail::credentials
