// Decides on each outbound connection and dials it. It runs in the supervisor, on targets that the
// command chooses.
#pragma once

#include "net/company_proxy.h"
#include "net/failure.h"
#include "net/lookup.h"
#include "net/observer.h"
#include "net/refusals.h"
#include "net/socket.h"
#include "policy/network.h"

namespace jail::net {

/// Permission for one outbound connection.
struct Permit {
  policy::Endpoint target;
  std::string rule;
};

/// Every outbound connection passes through here: the allowlist, then one DNS lookup, then the
/// check that the addresses are public, then a connection to those same addresses.
class Gate {
 public:
  using Asker = std::function<sys::Task<bool>(policy::Endpoint)>;

  Gate(sys::Loop& loop, policy::Network rules, CompanyProxies proxies)
      : loop_(loop), rules_(std::move(rules)), proxies_(std::move(proxies)), lookups_(loop) {}

  /// Throws a Failure, and records it, unless the rules or the asker allow `target`. Returns
  /// the rule for its Permit.
  sys::Task<std::string> check(policy::Endpoint target);
  /// Connects to the target or to the company proxy, and tells the observer. Throws a Failure.
  sys::Task<Upstream> connect(Permit permit, CompanyProxies::Use use);
  /// Whether a company proxy takes plain HTTP for `target` as whole requests.
  bool has_http_proxy(const policy::Endpoint& target) const;

  /// The ports on which `name` is allowed. If there are none, the lookup is recorded as refused,
  /// `count` times.
  std::vector<uint16_t> check_lookup(const policy::Host& name, size_t count);
  /// Whether a TLS hello or HTTP request on a connection to `target` may name `claimed`.
  bool may_name(const policy::Endpoint& target, const policy::Host& claimed) const;
  /// Records a refusal, and returns the Failure that tells the client.
  Failure refuse(const policy::Endpoint& target, const std::string& reason,
                 const std::string& option = {});

  /// Records a connection that found no listener, and so never reached check().
  void refuse_unserved(const policy::Endpoint& target);
  /// Records that a connection was dropped because so many are open.
  void refuse_crowd() { refusals_.add({"new connections", "too many are open", {}, 1}); }

  /// As refuse(), for one request on a connection that was allowed.
  void refuse_request(const policy::Endpoint& target, const std::string& method,
                      const std::string& path, const std::string& reason);

  void observe(Observer* observer) { observer_ = observer; }
  Observer* observer() const { return observer_; }
  void ask_with(Asker asker) { asker_ = std::move(asker); }

  policy::Network& rules() { return rules_; }
  const policy::Network& rules() const { return rules_; }
  Refusals& refusals() { return refusals_; }

 private:
  bool would_ask(const policy::Endpoint& target) const;

  Failure record(const policy::Endpoint& target, const std::string& reason,
                 const std::string& option);
  void pass_connection(const Permit& permit) const;
  sys::Task<sys::Fd> open_direct(const policy::Endpoint& target);
  sys::Task<sys::Fd> open_chained(const policy::Endpoint& target, const CompanyProxy& proxy);
  sys::Task<std::vector<Address>> addresses_of(policy::Host host);

  sys::Loop& loop_;
  policy::Network rules_;  // A copy, as a running session can be granted more.
  Observer* observer_ = nullptr;
  Asker asker_;
  CompanyProxies proxies_;
  const SocketSource outside_ = host_socket;
  Lookups lookups_;
  Refusals refusals_;
};

}  // namespace jail::net
