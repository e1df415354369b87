// What this feature's extension in the proxy process asks of the vault in the supervisor. Each
// question comes with the connection that it is for. The vault trusts none of it.
#pragma once

#include <map>
#include <variant>

#include "net/proxy_protocol.h"
#include "policy/request.h"

namespace jail::credentials {

/// The name that links this feature's service in the supervisor to its extension in the proxy.
constexpr const char* kExtensionName = "credentials";

/// Tokens, by their names at the token endpoint.
using Tokens = std::map<std::string, std::string>;

/// All that the proxy knows of a secret until a connection needs it.
struct SecretInfo {
  std::string name;
  std::string placeholder;
  std::vector<policy::Scope> scopes;
  /// A login's token. Its value can change, and its placeholder is only the end of the word that
  /// the command holds.
  bool is_token = false;
  /// A key that signs requests. The placeholder then stands for its id.
  bool signs = false;

  bool covers(const policy::Endpoint& target) const;
};

struct LoginInfo {
  policy::Scope endpoint;
  std::string refresh_placeholder;
  sys::Strings fields;  ///< The tokens that are kept, by their names at the endpoint.
};

struct VaultSettings {
  std::vector<SecretInfo>
      secrets;  ///< Of those that share a placeholder, the last that matches a request is used.
  std::vector<LoginInfo> logins;
};

struct SecretValue {
  /// "" if there is none. For a key that signs: its id, secret and session token, a line each.
  std::string value;
  std::string mask;  ///< What takes its place in a response.
};

// The questions. Secrets and logins are named by their index in VaultSettings.

/// Each must have the connection's target among its hosts. Gives a vector of SecretValue.
struct GetSecrets {
  std::vector<uint32_t> secrets;
};
/// A placeholder is about to be sent without being replaced.
struct NoteUnswapped {
  uint32_t secret;
  std::string why;
};
/// Takes the login's lock, for a connection to its token endpoint. Gives an optional SecretValue:
/// empty if another has the lock, and else the refresh token, which is "" for a new login.
struct BeginExchange {
  uint32_t login;
  bool new_login;
};
/// Once, under the lock. Gives the Tokens that the command gets in their place.
struct SaveTokens {
  Tokens issued;
  std::optional<int64_t> lifetime;  ///< In seconds.
};
struct EndExchange {};

using VaultQuestion =
    std::variant<GetSecrets, NoteUnswapped, BeginExchange, SaveTokens, EndExchange>;

}  // namespace jail::credentials
