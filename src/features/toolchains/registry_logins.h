// Turns the logins in the user's package manager settings into placeholders, and lists them for the
// broker. It runs in the process that makes the plan. A file that any run could have written has no
// say in where a secret goes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "features/toolchains/registry_formats.h"
#include "host/distrust.h"
#include "plan/plan.h"

namespace jail::toolchains {

/// In a scope's headers, it stands for the request's path.
constexpr const char* kPathField = ":path";

/// A secret that the broker adds to the requests that read from one registry.
struct RegistryLogin {
  std::string name;
  std::string secret;
  std::string placeholder;
  std::string variable;  ///< The user's variable that holds the secret, if one does.
  policy::Scope scope;
};

/// This feature's findings, which features/credentials takes up.
struct RegistryLogins {
  policy::List<RegistryLogin> logins;
  sys::Strings authorities;  ///< Files of certificate authorities, by absolute path.
  /// The user's variables that a file of the project's names as logins. The names are untrusted.
  policy::List<std::string> wanted;
};

/// A secret as it was found.
struct FoundLogin {
  std::string name;  ///< For messages.
  std::string variable;
  policy::Origin origin;
  sys::Strings urls;  ///< The registries that it is for.
  /// The secret is the next segment of the path of its URL, and goes in no header.
  bool is_in_path = false;
};

class LoginKeeper {
 public:
  LoginKeeper(const plan::PartialPlan& plan, plan::Contribution& out) : plan_(plan), out_(out) {}

  /// Names the files that the following logins and their URLs come from.
  void begin(std::vector<sys::Resolved> files) { files_ = std::move(files); }

  /// The placeholder for `secret`. If it cannot be brokered, "", and the user is told why.
  std::string keep(const FoundLogin& login, const std::string& secret);
  /// As keep(), for "USER:PASSWORD". A user name that is a token gets a placeholder too.
  std::string keep_pair(const FoundLogin& login, const std::string& user,
                        const std::string& password);
  /// `user`, or a placeholder if it is a token.
  std::string keep_user(FoundLogin login, const std::string& user);
  /// Brokers the entry of ~/.netrc for the host of `url`, if it has one.
  void keep_netrc_entry(const std::string& url);
  /// Trusts the certificate authorities in a file.
  void trust(const std::string& file, const policy::Origin& origin);

  /// Gives the command a .netrc with the entries that were kept.
  void finish();

 private:
  /// The reason why `files` are not trusted to say where a secret goes, if there is one.
  std::optional<sys::Error> doubt(const std::vector<sys::Resolved>& files);

  const plan::PartialPlan& plan_;
  plan::Contribution& out_;
  std::vector<sys::Resolved> files_;
  std::optional<host::Distrust> distrust_;  ///< Made at the first login, as it reads jail's state.
  std::optional<std::vector<NetrcEntry>> netrc_;
  sys::Strings netrc_lines_;
  std::map<std::string, std::string> secrets_;  ///< By the text that their placeholder is made of.
};

}  // namespace jail::toolchains
