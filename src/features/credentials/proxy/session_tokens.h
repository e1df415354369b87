// Gives the command placeholders for the tokens that a server issues for one of the user's keys. It
// runs in the proxy process, on the command's requests and the server's answers, and does no I/O.
#pragma once

#include "features/credentials/proxy/mask.h"
#include "features/credentials/proxy/swap.h"

namespace jail::credentials {

/// The tokens last only as long as the process.
class SessionTokens {
 public:
  /// `secrets` and `masks` must outlive it.
  SessionTokens(const std::vector<KnownSecret>& secrets, Masks& masks)
      : secrets_(secrets), masks_(masks) {}

  /// The key that a request to `destination` would trade for tokens, or null.
  const SecretInfo* traded_at(const Destination& destination) const;
  /// Gives each token in the answer to such a request a placeholder, and a mask.
  void keep(const SecretInfo& key, const std::string& answer);

  bool covers(const policy::Endpoint& target) const;
  /// Puts a token in the place of its placeholder, in the Authorization header. True if it did.
  bool swap(proxy::HttpHead& head, const Destination& destination) const;

 private:
  struct Token {
    std::string placeholder;
    std::string value;
    const policy::Scope* scope;
  };

  const std::vector<KnownSecret>& secrets_;
  Masks& masks_;
  std::vector<Token> tokens_;
};

}  // namespace jail::credentials
