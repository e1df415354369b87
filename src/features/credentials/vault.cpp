#include "features/credentials/vault.h"

#include <algorithm>

#include "features/credentials/proxy/bounds.h"
#include "net/bounds.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

/// For a new connection, its TLS and the endpoint's answer. A proxy cannot keep a lock for longer.
constexpr auto kMaxLockTime = 3 * net::kConnectTime + kTokenTime;
constexpr int64_t kMaxTokenLifetime = 10'000'000'000;

void require_fingerprints(const sys::Strings& fingerprints) {
  static const size_t size = fingerprint_of("").size();
  const auto is_valid = [](const std::string& text) {
    return text.size() == size && text.find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  if (fingerprints.size() > kMaxPresentedKeys || !std::ranges::all_of(fingerprints, is_valid))
    ipc::throw_malformed("it names too many keys, or one by no fingerprint");
}

}  // namespace

void Vault::add(std::shared_ptr<TokenStore> login) {
  LoginInfo info = login->info();
  logins_.push_back({std::move(info), std::move(login)});
}

std::vector<policy::HostPattern> Vault::hosts() const {
  std::vector<policy::HostPattern> names;
  const auto add_hosts = [&](const policy::Scope& scope) {
    names.insert(names.end(), scope.hosts.begin(), scope.hosts.end());
  };
  for (const Secret& secret : secrets_) {
    std::ranges::for_each(secret.info.scopes, add_hosts);
    add_hosts(secret.info.session);
  }
  for (const Login& login : logins_) add_hosts(login.info.endpoint);
  add_hosts(ring_.hosts());
  return names;
}

std::vector<plan::Secret> Vault::values() const {
  std::vector<plan::Secret> values;
  for (const Secret& secret : secrets_) {
    for (auto& line : sys::split(secret.read().value, '\n'))
      values.push_back({secret.info.name, std::move(line), ""});
  }
  return values;
}

std::string Vault::settings() const {
  VaultSettings settings{.own_key_hosts = ring_.hosts()};
  for (const Secret& secret : secrets_) settings.secrets.push_back(secret.info);
  for (const Login& login : logins_) settings.logins.push_back(login.info);
  return ipc::encode(settings).bytes;
}

bool Vault::has_secrets_for(const policy::Endpoint& target) const {
  return std::ranges::any_of(secrets_, [&](auto& secret) { return secret.info.covers(target); }) ||
         std::ranges::any_of(logins_,
                             [&](auto& login) { return login.info.endpoint.covers(target); });
}

net::protocol::FeatureAnswer Vault::answer(const net::ProxyConnection& connection,
                                           std::string question) {
  if (!connection.target) ipc::throw_malformed("it names a connection that has no target");
  const policy::Endpoint& target = *connection.target;
  ipc::Encoded result;
  const ipc::Overloaded handle{
      [&](const GetSecrets& asked) { result = ipc::encode(reveal(target, asked)); },
      [&](const NoteUnswapped& asked) { note(target, asked); },
      [&](const BeginExchange& asked) {
        result = ipc::encode(begin(connection.id, target, asked));
      },
      [&](const SaveTokens& asked) { result = ipc::encode(save(connection.id, asked)); },
      [&](const CheckKeys& asked) { result = ipc::encode(judge(target, asked)); },
      [&](const NoteIssued& asked) {
        require_fingerprints(asked.fingerprints);
        ring_.add_issued(target, asked);
      },
      [&](const NoteRejected& asked) {
        if (const auto& renewal = secret_for(target, asked.secret).renewal)
          renewal->note_rejected(asked.fingerprint);
      },
      [&](const RefreshLent& asked) {
        result = ipc::encode(login_for(target, asked.login).store->refresh_lent(asked.wish));
      },
      [&](const FindBusy& /*asked*/) { result = ipc::encode(processes_.busy()); },
      [&](const EndExchange& /*asked*/) { forget(connection.id); }};
  std::visit(handle, ipc::decode<VaultQuestion>({std::move(question)}));
  return {std::move(result.bytes)};
}

const Secret& Vault::secret_at(uint32_t index) const {
  if (index >= secrets_.size()) ipc::throw_malformed("it names no credential");
  return secrets_[index];
}

const Secret& Vault::secret_for(const policy::Endpoint& target, uint32_t index) const {
  const Secret& secret = secret_at(index);
  if (!secret.info.covers(target)) {
    ipc::throw_malformed(
        sys::format("it asks for {}, which is not for {}", secret.info.name, target.str()));
  }
  return secret;
}

std::vector<SecretValue> Vault::reveal(const policy::Endpoint& target,
                                       const GetSecrets& asked) const {
  if (asked.secrets.size() > secrets_.size()) ipc::throw_malformed("it names too many credentials");
  std::vector<SecretValue> values;
  for (const uint32_t index : asked.secrets) {
    const Secret& secret = secret_for(target, index);
    values.push_back(secret.read());
    if (secret.renewal) values.back().is_due = secret.renewal->renew_if_due();
  }
  return values;
}

void Vault::note(const policy::Endpoint& target, const NoteUnswapped& asked) {
  const std::string& name = secret_at(asked.secret).info.name;
  const std::string why = net::sanitize(asked.why);
  if (net::Observer* observer = egress_.observer()) observer->placeholder(target, name, why);
  unswapped_.add({.target = target.str(),
                  .reason = sys::format("the placeholder for {} went to {} unchanged: {}", name,
                                        target.str(), why),
                  .count = 1});
}

const Vault::Login& Vault::login_for(const policy::Endpoint& target, uint32_t index) const {
  if (index >= logins_.size() || !logins_[index].info.endpoint.covers(target))
    ipc::throw_malformed(sys::format("it asks for a login that {} does not issue", target.str()));
  return logins_[index];
}

std::optional<SecretValue> Vault::begin(ConnectionId connection, const policy::Endpoint& target,
                                        const BeginExchange& asked) {
  TokenStore& store = *login_for(target, asked.login).store;
  if (asked.new_login && !ring_.expects_login(target))
    throw sys::Error("the user has not agreed to a new one");
  TokenStore::Lock lock = store.try_lock(asked.new_login);
  if (!lock) return std::nullopt;
  SecretValue token = asked.new_login ? SecretValue() : store.refresh_token();
  auto expiry = std::make_unique<sys::Timer>(loop_);
  expiry->start(kMaxLockTime, [this, connection] { forget(connection); });
  exchanges_[connection] = {&store, asked.new_login, std::move(lock), std::move(expiry)};
  return token;
}

KeyVerdict Vault::judge(const policy::Endpoint& target, const CheckKeys& asked) {
  std::vector<PresentedKey> keys;
  sys::Strings fingerprints;
  for (const auto& [place, fingerprint, ending, logs_in] : asked.keys) {
    keys.push_back({net::sanitize(place), fingerprint, net::sanitize(ending), logs_in});
    fingerprints.push_back(fingerprint);
  }
  require_fingerprints(fingerprints);
  // The command may have a copy of a key that is also brokered.
  for (const auto& [info, read, renewal] : secrets_) {
    if (info.in_doubt || !info.covers(target)) continue;
    for (const auto& line : sys::split(read().value, '\n')) ring_.accept_key(fingerprint_of(line));
  }
  return ring_.judge(target, keys);
}

Tokens Vault::save(ConnectionId connection, const SaveTokens& asked) {
  const auto held = exchanges_.extract(connection);  // The lock goes with it.
  if (!held) throw sys::Error("the login's lock has run out");
  std::optional<int64_t> lifetime = asked.lifetime;
  if (lifetime) lifetime = std::clamp<int64_t>(*lifetime, 0, kMaxTokenLifetime);
  return held.mapped().store->save(asked.issued, lifetime, held.mapped().new_login);
}

}  // namespace jail::credentials
