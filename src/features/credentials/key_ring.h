// Knows which keys are the user's, and decides whether a request with any other may go to a host
// that takes only those. It runs in the supervisor, and keeps nothing but fingerprints. What it is
// asked comes from the proxy process, and is not trusted.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "features/credentials/key_rules.h"
#include "features/credentials/vault_protocol.h"
#include "supervisor/run_context.h"

namespace jail::credentials {

class KeyRing {
 public:
  /// True while a question about `key` is open. On a yes it calls accept().
  using Asker = std::function<bool(const policy::Endpoint& target, const PresentedKey& key)>;

  /// Starts with the keys that the profiles accept, and those that the user has handed to the
  /// command in its variables, its options, its settings or a masked file.
  explicit KeyRing(const plan::Plan& plan);

  /// The hosts that take only the user's keys.
  const policy::Scope& hosts() const { return hosts_; }

  void ask_with(Asker asker) { asker_ = std::move(asker); }
  /// Each of these lasts for the rest of the run.
  void accept_key(const std::string& fingerprint) { own_.insert(fingerprint); }
  void accept_logins(policy::HostPattern hosts) { login_hosts_.hosts.push_back(std::move(hosts)); }
  void accept(const policy::Endpoint& target, const PresentedKey& key);

  KeyVerdict judge(const policy::Endpoint& target, const std::vector<PresentedKey>& keys) const;
  void add_issued(const policy::Endpoint& issuer, const NoteIssued& issued);
  /// Whether the user has agreed to some login at `target`.
  bool expects_login(const policy::Endpoint& target) const;

 private:
  void add_own(std::string_view key);
  void add_own_within(std::string_view text);
  void add_from_options(const sys::Strings& argv);
  bool accepts(const policy::Endpoint& target, const PresentedKey& key) const;
  std::string service_at(const policy::Endpoint& target) const;

  policy::Scope hosts_;
  policy::Scope login_hosts_;
  std::set<std::string> own_;
  /// Pairs of a service_at() and a fingerprint. The service is "" for the tokens of a login.
  std::set<std::pair<std::string, std::string>> issued_;
  std::map<std::string, std::set<std::string>> login_codes_;  ///< Accepted ones, by target.
  Asker asker_;
};

/// How later features find the run's keys: RunContext::find<RunningCredentials>().
class RunningCredentials : public supervisor::RunningFeature {
 public:
  virtual KeyRing& key_ring() = 0;
  /// The credentials' values as they are now. The plan lacks those that a command has printed.
  virtual std::vector<plan::Secret> values() const = 0;
  /// As net::TlsAuthority::save(). Empty unless the back end has checkpoints.
  virtual const std::string& authority() const = 0;
};

}  // namespace jail::credentials
