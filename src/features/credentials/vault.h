// Holds the secrets of a run, in the supervisor. It gives one to the proxy process only for a
// connection that the supervisor has allowed to one of that secret's hosts. The proxy's questions
// are not trusted.
#pragma once

#include <functional>
#include <memory>

#include "features/credentials/key_ring.h"
#include "features/credentials/process_states.h"
#include "features/credentials/renewal.h"
#include "features/credentials/vault_protocol.h"
#include "net/egress.h"
#include "net/proxy_service.h"

namespace jail::credentials {

struct Secret {
  SecretInfo info;
  std::function<SecretValue()> read;      ///< Called each time that the proxy asks.
  std::shared_ptr<Renewal> renewal = {};  ///< Null unless `info.renews`.
};

/// Where the real tokens of one login are kept. Every call may throw sys::Error.
class TokenStore {
 public:
  /// Keeps every other refresh of this login waiting, for as long as it lives.
  using Lock = std::shared_ptr<void>;

  virtual ~TokenStore() = default;

  virtual LoginInfo info() const = 0;
  /// Null if another has it. Throws if new tokens could not be saved.
  virtual Lock try_lock(bool new_login) = 0;
  virtual SecretValue refresh_token() = 0;
  /// Saves what was issued, and returns what the command gets in its place. `lifetime` is in
  /// seconds.
  virtual Tokens save(const Tokens& issued, std::optional<int64_t> lifetime, bool new_login) = 0;
  /// Placeholders for the present tokens. `wish` counts only if LoginInfo::is_lent.
  virtual LentTokens refresh_lent(const std::optional<RefreshWish>& /*wish*/) { return {}; }
};

class Vault final : public net::ProxyService {
 public:
  Vault(sys::Loop& loop, const net::Egress& egress, KeyRing& ring, ProcessStates processes)
      : loop_(loop), egress_(egress), ring_(ring), processes_(std::move(processes)) {}

  void add(Secret secret) { secrets_.push_back(std::move(secret)); }
  void add(std::shared_ptr<TokenStore> login);

  /// Every host that a secret may be sent to, or whose keys are checked.
  std::vector<policy::HostPattern> hosts() const;
  /// The current value of each secret, a line at a time.
  std::vector<plan::Secret> values() const;
  /// The placeholders that were sent without being replaced.
  std::vector<net::Refusal> unswapped() const { return unswapped_.list(); }

  std::string settings() const override;
  bool has_secrets_for(const policy::Endpoint& target) const override;
  bool checks_requests_to(const policy::Endpoint& target) const override {
    return ring_.hosts().covers(target);
  }
  net::protocol::FeatureAnswer answer(const net::ProxyConnection& connection,
                                      std::string question) override;
  void forget(net::protocol::ConnectionId connection) override { exchanges_.erase(connection); }

 private:
  using ConnectionId = net::protocol::ConnectionId;

  struct Login {
    LoginInfo info;
    std::shared_ptr<TokenStore> store;
  };
  /// A login or a refresh that is under way. There is at most one for each lock.
  struct Exchange {
    TokenStore* store;
    bool new_login;
    TokenStore::Lock lock;
    std::unique_ptr<sys::Timer> expiry;
  };

  const Secret& secret_at(uint32_t index) const;
  const Secret& secret_for(const policy::Endpoint& target, uint32_t index) const;
  std::vector<SecretValue> reveal(const policy::Endpoint& target, const GetSecrets& asked) const;
  void note(const policy::Endpoint& target, const NoteUnswapped& asked);
  std::optional<SecretValue> begin(ConnectionId connection, const policy::Endpoint& target,
                                   const BeginExchange& asked);
  const Login& login_for(const policy::Endpoint& target, uint32_t index) const;
  Tokens save(ConnectionId connection, const SaveTokens& asked);
  KeyVerdict judge(const policy::Endpoint& target, const CheckKeys& asked);

  sys::Loop& loop_;
  const net::Egress& egress_;
  KeyRing& ring_;
  ProcessStates processes_;
  std::vector<Secret> secrets_;
  std::vector<Login> logins_;
  std::map<ConnectionId, Exchange> exchanges_;
  net::Refusals unswapped_;
};

}  // namespace jail::credentials
