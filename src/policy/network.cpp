#include "policy/network.h"

#include <algorithm>
#include <set>

#include "policy/pattern.h"

namespace jail::policy {
namespace {

bool grants_port(const HostPattern& pattern, uint16_t port) {
  return pattern.port() ? pattern.port() == port : port == 80 || port == 443;
}

bool covers(const HostPattern& pattern, const Endpoint& target) {
  return pattern.matches(target.host) && pattern.port().value_or(target.port) == target.port;
}

// In a deny list, "*" also matches IP addresses.
bool denies(const HostPattern& pattern, const Endpoint& target) {
  return pattern.is_any() ? pattern.port().value_or(target.port) == target.port
                          : covers(pattern, target);
}

const Origin* find_host_port(const Network& network, const Endpoint& target) {
  if (!target.host.is_localhost()) return nullptr;
  for (const auto& port : network.host_ports) {
    if (port.value == target.port) return &port.origin;
  }
  return nullptr;
}

std::set<uint16_t> named_ports(const Network& network) {
  std::set<uint16_t> ports;
  for (const auto& pattern : network.allow) {
    if (const auto port = pattern.value.port()) {
      ports.insert(*port);
    } else {
      ports.insert({80, 443});
    }
  }
  for (const auto& port : network.host_ports) ports.insert(port.value);
  return ports;
}

}  // namespace

bool HostFilter::refuses(const Endpoint& target) const {
  const auto matches = [&](const std::string& pattern) {
    return matches_name(pattern, target.host.text()) || matches_name(pattern, target.str());
  };
  return std::ranges::any_of(refused, matches) && std::ranges::none_of(except, matches);
}

Verdict Network::decide(const Endpoint& target) const {
  using Reason = Verdict::Reason;
  if (offline.value) return {Reason::offline, &offline.origin};
  const Origin* host_port = find_host_port(*this, target);
  for (const auto& pattern : deny) {
    if (denies(pattern.value, target)) return {Reason::denied, &pattern.origin};
    // localhost, 127.0.0.1 and ::1 reach the same port of the user's machine, so denying one of
    // them denies all.
    const auto host = pattern.value.exact_host();
    if (host_port != nullptr && host && is_host_port({*host, target.port}) &&
        covers(pattern.value, {*host, target.port})) {
      return {Reason::denied, &pattern.origin};
    }
  }
  const Origin* allowed_by = host_port;
  for (const auto& [pattern, origin] : allow) {
    if (allowed_by == nullptr && pattern.matches(target.host) && grants_port(pattern, target.port))
      allowed_by = &origin;
  }
  // A denied address also blocks each name that resolves to it. A filter must not have that effect,
  // so an address that is not allowed is only unlisted.
  if (allowed_by == nullptr && target.host.is_address()) return {Reason::unlisted};
  for (const auto& [filter, origin] : filters) {
    if (filter.refuses(target)) return {Reason::denied, &origin};
  }
  return {allowed_by == nullptr ? Reason::unlisted : Reason::allowed, allowed_by};
}

std::vector<uint16_t> Network::allowed_ports(const Host& host) const {
  std::vector<uint16_t> ports;
  for (const uint16_t port : named_ports(*this)) {
    if (decide({host, port}).allowed()) ports.push_back(port);
  }
  return ports;
}

bool Network::may_be_private(const Endpoint& target) const {
  if (target.host.is_address() || is_host_port(target)) return decide(target).allowed();
  return std::ranges::any_of(allow_private,
                             [&](const auto& pattern) { return covers(pattern.value, target); });
}

bool Network::is_host_port(const Endpoint& target) const {
  return find_host_port(*this, target) != nullptr;
}

bool Network::has_rules(const Endpoint& target) const {
  return std::ranges::any_of(rules, [&](const auto& rule) { return rule.value.covers(target); });
}

bool Network::is_checked(const Endpoint& target) const {
  return has_rules(target) || Scope{.hosts = without_origins(checked)}.covers(target);
}

const Origin* Network::rule_for(const Endpoint& target, const Request& request) const {
  const Origin* found = nullptr;
  for (const bool orgs : {true, false}) {
    bool has_any = false;
    const auto match = std::ranges::find_if(rules, [&](const auto& rule) {
      if (rule.value.is_orgs != orgs || !rule.value.covers(target)) return false;
      has_any = true;
      return rule.value.matches(target, request);
    });
    if (match != rules.end()) found = &match->origin;
    if (match == rules.end() && has_any) return nullptr;
  }
  return found;
}

bool Network::admits(const Endpoint& target, const Request& request) const {
  return !has_rules(target) || rule_for(target, request) != nullptr;
}

bool Network::is_quiet(const Host& host, std::optional<uint16_t> port) const {
  return std::ranges::any_of(quiet, [&](const auto& pattern) {
    return port ? covers(pattern.value, {host, *port}) : pattern.value.matches(host);
  });
}

std::vector<uint16_t> Network::clashing_ports() const {
  if (offline.value) return {};
  const auto ports = named_ports(*this);
  return {ports.begin(), ports.end()};
}

}  // namespace jail::policy
