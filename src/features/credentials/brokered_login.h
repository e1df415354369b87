// Keeps an OAuth login outside the jail during a run. It runs in the supervisor. The user's login
// file is trusted; the copy in the private home, which the command can rewrite, is not.
#pragma once

#include <memory>

#include "features/credentials/login_file.h"
#include "features/credentials/settings.h"
#include "features/credentials/vault.h"
#include "supervisor/run_context.h"

namespace jail::credentials {

/// Whether the user's login file lies outside everything that the jail sees or that any run could
/// write. A token refresh replaces the file, which would detach a mount that hides it.
bool can_use_host_login(const plan::Plan& plan, const OauthLogin& login);

/// One [[oauth]] login during a run: placeholders in the private home, tokens for the proxy.
class BrokeredLogin final : public TokenStore {
 public:
  /// Writes the file inside, and adds the tokens to `vault`. Throws sys::Error.
  BrokeredLogin(const supervisor::RunContext& context, const OauthLogin& login, Vault& vault);

  LoginInfo info() const override;
  Lock try_lock(bool new_login) override;
  SecretValue refresh_token() override;
  Tokens save(const Tokens& issued, std::optional<int64_t> lifetime, bool new_login) override;
  LentTokens refresh_lent(const std::optional<RefreshWish>& wish) override;

  /// Waits for a token refresh that is still under way after the command has ended, and reports a
  /// new login.
  void finish();

 private:
  SecretValue read(const LoginToken& token) const;
  void write_inside();
  void adopt(int repeats);

  const supervisor::RunContext& context_;
  const OauthLogin& login_;

  LoginFile file_;
  std::string inside_;  // The jail's copy of the file, relative to the private home.

  std::weak_ptr<void> lock_;
  std::string spent_;  // The refresh token that the latest exchange began with.
  bool logged_in_ = false;
  sys::Timer adoption_;
};

}  // namespace jail::credentials
