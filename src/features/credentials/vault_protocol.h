// What this feature's extension in the proxy process asks of the vault in the supervisor. Each
// question comes with the connection that it is for. The vault trusts none of it.
#pragma once

#include <map>
#include <variant>

#include "features/credentials/lender.h"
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
  /// A jailed command could have written its source, so the user has to accept it like a key that
  /// was typed inside.
  bool in_doubt = false;
  /// Its source is read again during the run, so the proxy asks for it at each request.
  bool renews = false;
  /// If it has hosts: the answer to a request in `scopes` holds tokens, which may go only there.
  policy::Scope session;

  bool covers(const policy::Endpoint& target) const;
};

struct LoginInfo {
  policy::Scope endpoint;
  std::string refresh_placeholder;
  sys::Strings fields;   ///< The tokens that are kept, by their names at the endpoint.
  bool is_lent = false;  ///< Another machine refreshes it.
};

struct VaultSettings {
  std::vector<SecretInfo>
      secrets;  ///< Of those that share a placeholder, the last that matches a request is used.
  std::vector<LoginInfo> logins;
  policy::Scope own_key_hosts;  ///< These take only the user's credentials.
};

struct SecretValue {
  /// "" if there is none. For a key that signs: its id, secret and session token, a line each.
  std::string value;
  std::string mask;           ///< What takes its place in a response.
  sys::Strings earlier = {};  ///< Its last values, which may still be valid, for masking only.
  bool is_due = false;        ///< A new value is being read. Ask again shortly.
};

/// A credential in a request that is no placeholder.
struct PresentedKey {
  std::string place;  ///< For people, such as "the header x-api-key".
  std::string fingerprint;
  std::string ending;    ///< Its last few characters, if it is long. Only a question shows them.
  bool logs_in = false;  ///< A one-time code, which is traded for the tokens of some account.
};

struct KeyVerdict {
  std::optional<uint32_t> stranger;  ///< The index of the first key that is not the user's.
  bool asking = false;               ///< The user is being asked about it.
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
/// The connection's target has refused a request with this secret as unauthorised.
struct NoteRejected {
  uint32_t secret;
  std::string fingerprint;  ///< Of the value that was sent.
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
/// In place of an exchange, for a login that is lent. Gives LentTokens. Repeat it without the wish.
struct RefreshLent {
  uint32_t login;
  std::optional<RefreshWish> wish;
};
struct LentTokens {
  Tokens placeholders;
  int64_t lifetime = 0;  ///< In seconds.
  bool is_due = false;   ///< The other machine has yet to answer.
};
/// May a request carry these? Gives a KeyVerdict. Repeat it for as long as the user is being asked.
struct CheckKeys {
  std::vector<PresentedKey> keys;
};
/// The connection's target has issued these to the user.
struct NoteIssued {
  sys::Strings fingerprints;
  bool by_login = false;  ///< A login's tokens are meant for other hosts than their issuer.
};
/// Gives a vector of BusyThread (process_states.h).
struct FindBusy {};

using VaultQuestion =
    std::variant<GetSecrets, NoteUnswapped, BeginExchange, SaveTokens, EndExchange, CheckKeys,
                 NoteIssued, NoteRejected, RefreshLent, FindBusy>;

}  // namespace jail::credentials
