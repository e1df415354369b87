#include "net/gate.h"

#include <algorithm>

#include "net/bounds.h"
#include "net/dial.h"
#include "sys/format.h"

namespace jail::net {
namespace {

using policy::Endpoint;
using policy::Verdict;
using Use = CompanyProxies::Use;

// Behind a company proxy, lookups of outside names often fail on this machine, and take long to do
// so.
constexpr std::chrono::seconds kChainedLookupTime{1};

constexpr const char* kDeniedAddress = "it resolves to an address that is denied";

bool is_denied(const policy::Network& rules, const Address& address, uint16_t port) {
  return rules.decide({address.host(), port}).reason == Verdict::Reason::denied;
}

bool denies_addresses(const policy::Network& rules) {
  return std::ranges::any_of(rules.deny, [](const auto& pattern) {
    const auto host = pattern.value.exact_host();
    return host && host->is_address();
  });
}

std::string explain(const Verdict& verdict) {
  if (verdict.origin == nullptr) return "no profile allows it";
  const std::string origin = sys::printable(verdict.origin->str());
  return verdict.reason == Verdict::Reason::offline ? sys::format("the network is off ({})", origin)
                                                    : sys::format("it is denied ({})", origin);
}

std::string option_for(const Endpoint& target, const Verdict& verdict) {
  if (verdict.reason != Verdict::Reason::unlisted) return {};
  if (target.host.is_localhost()) return sys::format("--host-port {}", target.port);
  const std::string& host = target.host.text();
  const bool implied = target.port == 80 || target.port == 443;
  return "--allow " + sys::shell_quote(implied ? host : target.str());
}

std::string private_reason(const Endpoint& target, const Resolved& resolved) {
  return sys::format(R"(it resolves to {}; a profile can set network.allow_private = ["{}"])",
                     resolved.problem, target.host.text());
}

}  // namespace

bool Gate::would_ask(const Endpoint& target) const {
  return asker_ && rules_.decide(target).reason == Verdict::Reason::unlisted &&
         !rules_.is_quiet(target.host, target.port);
}

sys::Task<std::string> Gate::check(Endpoint target) {
  bool once = false;
  if (would_ask(target)) {
    refusals_.forget(target.host.text());
    const Asker asker = asker_;  // It may be replaced while it waits.
    once = co_await asker(target);
  }
  const Verdict verdict = rules_.decide(target);
  if (verdict.allowed()) co_return verdict.origin->str();
  if (once) co_return "allowed once";
  throw refuse(target, explain(verdict), option_for(target, verdict));
}

std::vector<uint16_t> Gate::check_lookup(const policy::Host& name, size_t count) {
  auto ports = rules_.allowed_ports(name);
  if (!ports.empty()) return ports;
  const Endpoint usual{name, 443};
  const Verdict verdict = rules_.decide(usual);
  if (!rules_.is_quiet(name, std::nullopt)) {
    refusals_.add({name.text(), explain(verdict), option_for(usual, verdict), count});
  }
  // The port is known only at the connection, so the user is asked then. If none comes, the refusal
  // stays listed.
  if (would_ask(usual)) return {22, 80, 443};
  if (observer_ != nullptr && count > 0) observer_->connection({name, 0}, false, explain(verdict));
  return {};
}

bool Gate::may_name(const Endpoint& target, const policy::Host& claimed) const {
  if (claimed == target.host || (claimed.is_loopback() && target.host.is_loopback())) return true;
  if (rules_.is_host_port(target) && claimed.text() == "0.0.0.0") return true;
  if (rules_.has_rules(target) || rules_.has_rules({claimed, target.port})) return false;
  // A client that looked the name up for itself dials the address and still sends the name.
  return target.host.is_address() && rules_.decide({claimed, target.port}).allowed();
}

void Gate::pass_connection(const Permit& permit) const {
  if (observer_ != nullptr) observer_->connection(permit.target, true, permit.rule);
}

void Gate::refuse_request(const Endpoint& target, const std::string& method,
                          const std::string& path, const std::string& reason) {
  if (observer_ != nullptr) observer_->request(target, method, path, false, reason);
  record(target, reason, {});
}

Failure Gate::refuse(const Endpoint& target, const std::string& reason, const std::string& option) {
  if (observer_ != nullptr) observer_->connection(target, false, reason);
  return record(target, reason, option);
}

void Gate::refuse_unserved(const Endpoint& target) {
  const Verdict verdict = rules_.decide(target);
  refuse(target,
         verdict.allowed()
             ? "it can be reached only through the proxy, which the program did not use"
             : explain(verdict),
         option_for(target, verdict));
}

Failure Gate::record(const Endpoint& target, const std::string& reason, const std::string& option) {
  if (!rules_.is_quiet(target.host, target.port)) refusals_.add({target.str(), reason, option, 1});
  return blocked(target.str(), reason,
                 option.empty() ? "" : sys::format("to allow it, start jail with {}", option));
}

bool Gate::has_http_proxy(const Endpoint& target) const {
  const CompanyProxy* proxy = proxies_.choose(target, Use::plain_http);
  return proxy != nullptr && !proxy->socks;
}

sys::Task<Upstream> Gate::connect(Permit permit, Use use) {
  const Endpoint& target = permit.target;
  const CompanyProxy* proxy = proxies_.choose(target, use);
  auto opening = proxy != nullptr ? open_chained(target, *proxy) : open_direct(target);
  co_await sys::run_for(loop_, kConnectTime, opening);
  try {
    if (!opening.done()) throw sys::Error(sys::describe_errno(ETIMEDOUT), {}, ETIMEDOUT);
    Upstream upstream;
    upstream.socket = co_await opening;
    if (proxy != nullptr) upstream.company = *proxy;
    upstream.needs_tunnel = proxy != nullptr && (use == Use::tunnel || proxy->socks);
    pass_connection(permit);
    co_return upstream;
  } catch (const Failure&) {
    throw;
  } catch (const sys::Error& error) {
    pass_connection(permit);
    if (error.code() == EMFILE) refuse_crowd();
    if (proxy != nullptr && !error.fix().empty()) refuse(target, proxy->describe(error));
    throw unreachable(target, error, proxy);
  }
}

sys::Task<sys::Fd> Gate::open_direct(const Endpoint& target) {
  std::vector<Address> addresses;
  if (rules_.is_host_port(target)) {
    addresses = {Address::loopback4(), Address::loopback6()};
    co_return co_await dial(loop_, outside_, addresses, target.port);
  }
  if (rules_.may_be_private(target)) {
    addresses = co_await addresses_of(target.host);
  } else {
    const Resolved resolved = co_await lookups_.resolve(target.host.text());
    if (resolved.addresses.empty()) throw sys::Error(resolved.problem);
    if (resolved.public_addresses.empty()) throw refuse(target, private_reason(target, resolved));
    addresses = resolved.public_addresses;
  }
  std::erase_if(addresses,
                [&](const Address& address) { return is_denied(rules_, address, target.port); });
  if (addresses.empty()) throw refuse(target, kDeniedAddress);
  co_return co_await dial(loop_, outside_, addresses, target.port);
}

// The company proxy does its own lookup, so the address check can use only what this machine
// resolves.
sys::Task<sys::Fd> Gate::open_chained(const Endpoint& target, const CompanyProxy& proxy) {
  if (!proxy.endpoint) {
    throw sys::Error("its value is not an http:// or socks5:// address",
                     sys::format("outside the jail, set {}=http://HOST:PORT", proxy.variable));
  }
  const Endpoint next = *proxy.endpoint;
  const bool guarded = !rules_.may_be_private(target);
  if (guarded || denies_addresses(rules_)) {
    auto lookup = lookups_.resolve(target.host.text());
    co_await sys::run_for(loop_, kChainedLookupTime, lookup);
    if (lookup.done()) {
      const Resolved resolved = co_await lookup;
      // The proxy may pick any of the addresses.
      if (guarded && resolved.public_addresses != resolved.addresses) {
        throw refuse(target, private_reason(target, resolved));
      }
      for (const Address& address : resolved.addresses) {
        if (is_denied(rules_, address, target.port)) throw refuse(target, kDeniedAddress);
      }
    }
  }
  const std::vector<Address> addresses = co_await addresses_of(next.host);
  co_return co_await dial(loop_, outside_, addresses, next.port);
}

sys::Task<std::vector<Address>> Gate::addresses_of(policy::Host host) {
  if (const auto literal = Address::parse(host.text())) co_return std::vector(1, *literal);
  Resolved resolved = co_await lookups_.resolve(host.text());
  if (resolved.addresses.empty()) throw sys::Error(resolved.problem);
  co_return std::move(resolved.addresses);
}

}  // namespace jail::net
