// Reads and writes the file with an OAuth login's real tokens, in the supervisor. That file is
// trusted. New tokens come from the proxy process and `inside` from the command, so both are
// checked.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "features/credentials/settings.h"
#include "host/document.h"
#include "host/host_paths.h"

namespace jail::credentials {

/// The real tokens of one [[oauth]] login: in jail's store if it was made in a jail, else in the
/// program's own file on the host. The file is read at each use, as others refresh it too.
class LoginFile {
 public:
  /// `use_host` is false where the jail could come to see the host's file.
  LoginFile(const OauthLogin& login, const host::HostPaths& paths, bool use_host);

  bool exists() const;
  const std::string& path() const { return in_store_ ? store_ : host_; }

  /// By LoginToken::key, without those that are missing.
  std::map<std::string, std::string> tokens() const;
  /// What every placeholder for `token` ends in.
  std::string mark(const LoginToken& token) const;
  std::string placeholder(const LoginToken& token, const std::string& value) const;
  /// The file as the jail gets it, or "" for none. `inside` is the present text of the jail's copy,
  /// whose other keys are kept.
  std::string with_placeholders(const std::string& inside) const;

  /// The login as another machine may have it: with a placeholder for the refresh token.
  std::string to_lend() const;
  /// The seconds that the access token has left, if that is known.
  std::optional<int64_t> time_left() const;

  /// Excludes other jails, and the program itself if its lock is known. Null if one of them has
  /// it. Throws sys::Error if the file could not be replaced.
  std::shared_ptr<void> try_lock(bool new_login) const;
  /// Call this under the lock. `issued` is keyed by LoginToken::field, and `lifetime` is in
  /// seconds. A new login goes to jail's store, which takes precedence from then on.
  void save(const std::map<std::string, std::string>& issued, std::optional<int64_t> lifetime,
            bool new_login);
  /// Under the lock, after a new login: stores the `keep` keys of the file that the program wrote
  /// inside.
  void adopt(const std::string& inside);

 private:
  host::Json read() const;
  void write(const host::Json& login) const;

  const OauthLogin& login_;
  const host::HostPaths& paths_;
  std::string store_;
  std::string host_;
  bool in_store_;
  mutable std::string last_whole_;
};

}  // namespace jail::credentials
