#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "features/credentials/proxy/mask.h"
#include "policy/request.h"
#include "proxy/http/reader.h"

namespace jail::credentials {

/// Tokens, by their names at the token endpoint.
using Tokens = std::map<std::string, std::string>;

/// Where the real tokens of one login are kept. Every call may throw sys::Error.
class TokenStore {
 public:
  /// Keeps every other refresh of this login waiting, for as long as it lives.
  using Lock = std::shared_ptr<void>;

  virtual ~TokenStore() = default;

  /// Null if another has it. Throws if new tokens could not be saved.
  virtual Lock try_lock(bool new_login) = 0;
  virtual std::string refresh_token() = 0;
  virtual std::string refresh_placeholder() const = 0;
  /// Saves what was issued, and returns what the command gets in its place. `lifetime` is in
  /// seconds.
  virtual Tokens save(const Tokens& issued, std::optional<int64_t> lifetime, bool new_login) = 0;
};

struct TokenEndpoint {
  policy::Scope scope;
  std::shared_ptr<TokenStore> store;
};

/// One request to a token endpoint that either logs in or refreshes with the placeholder. The real
/// tokens go no further than the store.
class TokenExchange {
 public:
  /// Empty for any other request, which gets nothing of the store's.
  static std::optional<TokenExchange> recognise(TokenStore& store, const proxy::HttpHead& head,
                                                const std::string& body);

  /// Waits for other refreshes to end. Throws a Failure.
  sys::Task<> lock(sys::Loop& loop);
  /// Returns the whole response for the client. It takes no notice of a client that leaves, as a
  /// refresh token is spent once it is sent. Throws a Failure.
  sys::Task<std::string> run(sys::Loop& loop, proxy::HttpHead head, net::Stream& server,
                             const Masks& masks);

 private:
  TokenExchange(TokenStore& store, std::string body) : store_(&store), body_(std::move(body)) {}

  std::string refresh_body() const;
  sys::Task<std::string> converse(proxy::HttpHead head, net::Stream& server, const Masks& masks);
  std::string keep_tokens(const std::string& body) const;

  TokenStore* store_;
  std::string body_;
  std::map<std::string, std::string> fields_;
  bool json_ = false;
  bool new_login_ = false;
  TokenStore::Lock lock_;
};

}  // namespace jail::credentials
