#include "features/credentials/proxy/session_tokens.h"

#include <algorithm>

#include "features/credentials/proxy/presented_keys.h"
#include "features/credentials/settings.h"

namespace jail::credentials {
namespace {

constexpr size_t kMaxSessionTokens = 1024;

/// Clients read the expiry from a JWT, so its placeholder is an unsigned one with the same claims.
std::string placeholder_of_token(const std::string& token) {
  constexpr std::string_view kUnsigned = "eyJhbGciOiJub25lIn0.";
  const sys::Strings parts = sys::split(token, '.');
  const bool is_jwt = parts.size() == 3 && token.starts_with("eyJ");
  return (is_jwt ? std::string(kUnsigned) + parts[1] + "." : "") + placeholder_mark(token);
}

}  // namespace

const SecretInfo* SessionTokens::traded_at(const Destination& destination) const {
  for (const KnownSecret& secret : secrets_) {
    const auto matches = [&](const policy::Scope& scope) {
      return scope.matches(destination.target, destination.request);
    };
    if (!secret.info.session.hosts.empty() && std::ranges::any_of(secret.info.scopes, matches))
      return &secret.info;
  }
  return nullptr;
}

void SessionTokens::keep(const SecretInfo& key, const std::string& answer) {
  for (const std::string& value : tokens_in_answer(answer)) {
    const bool is_known = std::ranges::find(tokens_, value, &Token::value) != tokens_.end();
    if (value.size() < kMinMaskedSize || is_known) continue;
    if (tokens_.size() == kMaxSessionTokens) {
      throw net::Failure(net::Failure::Kind::upstream, "this run has been issued too many tokens",
                         "start jail again");
    }
    tokens_.push_back({placeholder_of_token(value), value, &key.session});
    masks_.add(value, tokens_.back().placeholder);
  }
}

bool SessionTokens::covers(const policy::Endpoint& target) const {
  return std::ranges::any_of(tokens_, [&](const Token& one) { return one.scope->covers(target); });
}

bool SessionTokens::swap(proxy::HttpHead& head, const Destination& destination) const {
  if (tokens_.empty() || !destination.confidential) return false;
  const std::string sent = sys::join(head.values("Authorization"), ",");
  for (const auto& [placeholder, value, scope] : tokens_) {
    if (sent != "Bearer " + placeholder || !scope->matches(destination.target, destination.request))
      continue;
    head.set("Authorization", "Bearer " + value);
    return true;
  }
  return false;
}

}  // namespace jail::credentials
