#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/key_table.h"
#include "policy/origin.h"
#include "policy/request.h"

namespace jail::credentials {

/// A secret that is shorter than this is not looked for in text, which it would match by chance.
constexpr size_t kMinMaskedSize = 8;

/// Where the host has a secret. One of `env`, `file` and `command` is set.
struct SecretSource {
  std::string env;
  std::string file;
  std::string key;  ///< Its place in `file`, if that is a JSON or TOML document.
  sys::Strings command;
  std::string found;  ///< The secret in that variable or file, or the program's path. Never shown.
};

/// Where a secret may be sent.
struct Usage {
  policy::Scope scope;
  std::vector<policy::Setting> base_urls;  ///< The gateways that these name take it too,
  sys::Strings gateway_paths;              ///< on these paths, if not on the scope's.
  policy::List<std::string> gateways;      ///< What `base_urls` come to on this host.

  /// `scope`, and one for each gateway.
  std::vector<policy::Scope> scopes() const;
};

/// One [[credential]]. Entries for one variable share a placeholder, and nothing else.
struct Credential {
  std::string env;
  std::vector<policy::Setting>
      named_by;                    ///< In place of `env`: settings that hold variables' names.
  std::vector<SecretSource> from;  ///< The first that has a value counts.
  Usage usage;
  std::string placeholder;  ///< Empty for the usual one.
  std::string prefix;
  std::string git_user;
  bool optional = false;
  size_t remembered_tail = 0;  ///< The client keeps this much of a key's end in its settings.

  bool signs() const { return !usage.scope.aws_services.empty(); }
};

/// A secret in a login file.
struct LoginToken {
  std::string key;
  std::string field;  ///< Its name at the token endpoint; empty if it never changes.
  std::string prefix;
  std::string env;  ///< A variable that also gets the placeholder, unless it is set.
  Usage usage;
};

/// One [[oauth]]: an OAuth login that a program keeps in a JSON file.
struct OauthLogin {
  std::string name;
  std::string file;  ///< Empty if the program takes the token from a variable.
  std::vector<LoginToken> tokens;
  policy::Scope endpoint;    ///< Where tokens are issued and refreshed.
  sys::Strings keep;         ///< The keys, beside the tokens, that the jail may see.
  std::string expires_at;    ///< The key for the access token's end, in Unix milliseconds.
  std::string refreshed_at;  ///< The key for the last refresh, as in RFC 3339.
  std::string lock_beside;   ///< The program makes the folder PATH.lock while it refreshes.
};

/// The credentials that stay outside. The policy has them as the profiles describe them. Among the
/// plan's findings they are completed from this host, and only there are the sources' `found` set.
struct Broker {
  policy::List<Credential> credentials;
  policy::List<OauthLogin> logins;
  policy::List<std::string> expose;
  policy::List<std::string> ca_variables;
  sys::Strings ca_files;  ///< What those variables name on the host.
};

/// The part of every placeholder for `name` that tells it from any other text.
std::string placeholder_mark(const std::string& name);

std::span<const policy::Key> keys();

}  // namespace jail::credentials
