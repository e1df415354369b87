// The profile keys for credentials, OAuth logins and HTTP request rules. The supervisor runs this
// while it loads profiles, which may come from an untrusted project.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/key_table.h"
#include "policy/origin.h"
#include "policy/request.h"

namespace jail::credentials {

class Lender;

/// A secret that is shorter than this is not looked for in text, which it would match by chance.
constexpr size_t kMinMaskedSize = 8;

/// Where a secret is on the user's machine. One of `env`, `file` and `command` is set.
struct SecretSource {
  std::string env;
  std::string file;
  std::string key;  ///< Its place in `file`, if that is a JSON or TOML document.
  sys::Strings command;
  std::string found;  ///< The secret in that variable or file, or the program's path. Never shown.
  bool is_masked = false;  ///< A command's change to `file` is held until the user applies it.
  /// In place of the three: what the Lender calls its source. `found` is then the secret.
  std::string lent;
  bool is_lent_in_doubt = false;  ///< See SecretInfo::in_doubt.
};

/// Where a secret may be sent.
struct Usage {
  policy::Scope scope;
  std::vector<policy::Setting> base_urls;  ///< Settings that name gateways, which also get it.
  sys::Strings gateway_paths;              ///< If set, replaces the scope's paths for gateways.
  policy::List<std::string> gateways;      ///< The URLs that were found in `base_urls`.

  /// `scope`, and one for each gateway.
  std::vector<policy::Scope> scopes() const;
};

/// One [[credential]]. Entries for one variable share a placeholder, and nothing else.
struct Credential {
  std::string env;
  /// In place of `env`: settings whose values are the names of variables.
  std::vector<policy::Setting> named_by;
  /// In place of `env`: settings that hold secrets. In the credentials that are made of those,
  /// `env` is the name of the setting, and no variable is set.
  std::vector<policy::Setting> found_in;
  std::vector<SecretSource> from;  ///< The first one that has a value is used.
  Usage usage;
  std::string placeholder;  ///< Empty for the generated one.
  std::string prefix;
  std::string git_user;
  policy::Scope session;  ///< Where the tokens go for which the server trades the secret.
  bool optional = false;
  bool are_stored_keys = false;          ///< Each value of `found_in` is a provider's key.
  size_t remembered_tail = 0;            ///< How many final characters of a key the client stores.
  std::chrono::milliseconds refresh{0};  ///< How long a reading lasts. 0 for the whole run.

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
  policy::Scope endpoint;          ///< Where tokens are issued and refreshed.
  sys::Strings keep;               ///< The keys, beside the tokens, that the jail may see.
  std::string expires_at;          ///< The key for the access token's expiry, in Unix milliseconds.
  std::string refreshed_at;        ///< The key for the last refresh, as in RFC 3339.
  std::string lock_beside;         ///< The program makes the folder PATH.lock while it refreshes.
  std::string token_url;           ///< `endpoint` as it was written.
  std::shared_ptr<Lender> lender;  ///< If it is set, it has the tokens, and no file is read.
};

/// The credentials that stay outside. The policy has them as the profiles describe them. The copy
/// in the plan's findings is completed from the user's machine, and only it has SecretSource::found
/// set.
struct Broker {
  policy::List<Credential> credentials;
  policy::List<Credential> searches;  ///< The entries that have `found_in`.
  policy::List<OauthLogin> logins;
  policy::List<std::string> expose;
  policy::List<std::string> ca_variables;
  policy::List<policy::HostPattern> own_key_hosts;  ///< See key_rules.h.
  sys::Strings ca_files;  ///< The files that those variables name on the user's machine.
  /// If it is set, `credentials` are complete as they are, and none is looked for.
  std::shared_ptr<Lender> lender;
};

/// The host and port of a gateway's URL, with localhost for 0.0.0.0. Empty if it names none.
std::optional<policy::Endpoint> gateway_endpoint(const std::string& url);

/// The part of every placeholder for `name` that distinguishes it from any other text.
std::string placeholder_mark(const std::string& name);

std::span<const policy::Key> keys();

}  // namespace jail::credentials
