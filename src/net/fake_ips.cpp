#include "net/fake_ips.h"

#include <algorithm>

#include "net/bounds.h"
#include "sys/format.h"

namespace jail::net {
namespace {

// 198.18.0.0/15 is reserved for benchmarks (RFC 2544), so it hides no real address.
constexpr uint32_t kRange = 0xc6120000;
constexpr unsigned kRangeBits = 15;
constexpr uint32_t kFirstName = kRange + 2;
constexpr uint32_t kNames = (1U << (32 - kRangeBits)) - 3;

}  // namespace

void FakeIps::start(Loopback& loopback) { loopback.add(Address::v4(kRange + 1), kRangeBits); }

void FakeIps::follow_rules(Loopback& loopback) {
  for (const auto& pattern : context_.gate.rules().allow) {
    const auto host = pattern.value.exact_host();
    if (host && (host->is_address() || host->is_loopback())) add_fixed(loopback, *host);
  }
}

void FakeIps::add_fixed(Loopback& loopback, const policy::Host& host) {
  const policy::Network& rules = context_.gate.rules();
  const Address address = Address::parse(host.text()).value_or(Address::loopback4());
  const auto known = std::ranges::find(fixed_, host, &FakeIp::host);
  FakeIp& fake_ip = known != fixed_.end() ? *known : fixed_.emplace_back(FakeIp{host, address});
  for (const uint16_t port : rules.allowed_ports(host)) {
    if (rules.is_host_port({host, port}) || fake_ip.listeners.contains(port)) continue;
    try {
      if (!host.is_loopback()) loopback.add(address, address.is_v4() ? 32 : 128);
      listen(fake_ip, port);
    } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch)
      // IPv6 is off, or jail itself has the port. The proxy still reaches the address.
    }
  }
}

void FakeIps::add_known(const policy::Host& name, const Address& address) {
  if (name.is_address() || name.is_loopback()) return;
  for (const uint16_t port : context_.gate.rules().allowed_ports(name)) {
    if (!context_.virtual_listeners.has(address, port))
      listen(fixed_.emplace_back(FakeIp{name, address}), port);
  }
}

bool FakeIps::holds_loopback_port(uint16_t port) const {
  return std::ranges::any_of(fixed_, [&](const FakeIp& fake_ip) {
    return fake_ip.host.is_loopback() && fake_ip.listeners.contains(port);
  });
}

protocol::LookupResult FakeIps::look_up(const protocol::Lookup& query) {
  using Status = protocol::LookupResult::Status;
  using Type = protocol::Lookup::Type;
  // One lookup by a program is one query for each family.
  const size_t count = query.type == Type::aaaa ? 0 : 1;
  const auto name = policy::Host::parse(query.name);
  if (!name || name->is_address()) {
    context_.gate.refusals().add({sanitize(query.name), "it is not a host name", "", count});
    return {Status::no_such_name};
  }
  if (name->is_loopback() || name->text().ends_with(".localhost")) {
    return {Status::ok, Address::loopback4()};
  }
  const auto ports = context_.gate.check_lookup(*name, count);
  if (ports.empty()) return {Status::no_such_name};
  if (query.type != Type::a) return {Status::ok};
  const auto address = address_for(*name, ports);
  return {address ? Status::ok : Status::server_failure, address};
}

std::optional<Address> FakeIps::address_for(const policy::Host& name,
                                            const std::vector<uint16_t>& ports) {
  const auto known = std::ranges::find(names_, name, &FakeIp::host);
  if (known == names_.end()) {
    names_.push_front({name, unused_address()});
  } else {
    names_.splice(names_.begin(), names_, known);
  }
  FakeIp& fake_ip = names_.front();
  for (const uint16_t port : ports) {
    if (fake_ip.listeners.contains(port)) continue;
    try {
      listen(fake_ip, port);
    } catch (const sys::Error& error) {
      if (error.code() != EADDRINUSE) continue;
      context_.gate.refuse({name, port},
                           sys::format("a server in the jail holds port {} on all addresses, so "
                                       "only programs that use the proxy reach it",
                                       port));
    }
  }
  make_room();
  return fake_ip.listeners.empty() ? std::nullopt : std::optional(fake_ip.address);
}

void FakeIps::listen(FakeIp& fake_ip, uint16_t port) {
  const policy::Endpoint target{fake_ip.host, port};
  const auto service = std::bind_front(&ProxyMonitor::pass_tunnel, &context_.proxy, target);
  auto listener = context_.serve_inside(fake_ip.address, port, service);
  fake_ip.listeners.emplace(port, std::move(listener));
}

// An address is reused only after all have been used, so a program that caches one for too long is
// refused and not sent to another domain.
Address FakeIps::unused_address() {
  for (;;) {
    const Address address = Address::v4(kFirstName + next_);
    next_ = (next_ + 1) % kNames;
    if (std::ranges::find(names_, address, &FakeIp::address) == names_.end()) return address;
  }
}

void FakeIps::make_room() {
  size_t total = 0;
  const auto beyond = std::ranges::find_if(names_, [&](const FakeIp& fake_ip) {
    total += std::max<size_t>(fake_ip.listeners.size(), 1);
    return total > kMaxNameListeners && &fake_ip != &names_.front();
  });
  names_.erase(beyond, names_.end());
}

}  // namespace jail::net
