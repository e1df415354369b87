#include "policy/org/bounds.h"

#include <algorithm>

#include "policy/entries.h"
#include "policy/key_table.h"
#include "policy/pattern.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::policy {
namespace {

using Type = Value::Type;
using Ports = std::vector<uint16_t>;

constexpr uint16_t kAnyPort = 0;

using Match = Bound::Match;

const Bound& bound_of(std::string_view key) { return find_key(key)->bound; }

Ports ports_of(std::string_view key, const HostPattern& pattern) {
  if (const auto port = pattern.port()) return {*port};
  const auto& [first, second] = bound_of(key).ports;
  return second == kAnyPort ? Ports{first} : Ports{first, second};
}

bool has_port(const Ports& ports, uint16_t port) {
  return std::ranges::any_of(ports, [&](uint16_t own) { return own == port || own == kAnyPort; });
}

std::string without_port(const HostPattern& pattern) {
  const std::string text = pattern.str();
  return pattern.port() ? text.substr(0, text.rfind(':')) : text;
}

/// True if `outer` matches every network host that `inner` matches, whatever their ports.
bool covers_hosts(const HostPattern& outer, const HostPattern& inner) {
  if (const auto host = inner.exact_host()) return outer.matches(*host);
  if (outer.is_any() || outer.exact_host() || inner.is_any()) return outer.is_any();
  return without_port(inner).ends_with(without_port(outer).substr(1));
}

bool admits_host(std::string_view key, const HostPattern& wanted, std::span<const Item> bounds) {
  return std::ranges::all_of(ports_of(key, wanted), [&](uint16_t port) {
    return std::ranges::any_of(bounds, [&](const Item& bound) {
      if (admits_all(bound)) return true;
      const HostPattern outer = host_pattern(bound.value);
      return covers_hosts(outer, wanted) && has_port(ports_of(bound.key, outer), port);
    });
  });
}

/// True if `outer` matches all that `inner` does. Only a * covers a wildcard in `inner`, and
/// nothing covers ".." or "**".
bool covers_pattern(const std::string& outer, const std::string& inner) {
  if (outer == inner) return true;
  if (has_wildcard(inner) && outer.find_first_of("?[\\") != std::string::npos) return false;
  const auto is_rooted = [](const std::string& text) { return text.find_first_of("~$") == 0; };
  return std::ranges::count(outer, '/') == std::ranges::count(inner, '/') &&
         is_rooted(outer) == is_rooted(inner) && inner.find("..") == std::string::npos &&
         inner.find("**") == std::string::npos && matches_name(outer, inner);
}

/// SCHEME://[USER@]HOST[:PORT]. The scheme and the host are in lower case.
struct UrlParts {
  explicit UrlParts(const std::string& url)
      : scheme(sys::lower(url.substr(0, url.find("://")))), host(url.substr(scheme.size() + 3)) {
    if (host.ends_with('/')) host.pop_back();
    if (const size_t at = host.rfind('@'); at != std::string::npos) {
      user = host.substr(0, at);
      host.erase(0, at + 1);
    }
    if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
      port = host.substr(colon + 1);
      host.erase(colon);
    }
    if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
    if (host.ends_with('.')) host.pop_back();
    host = sys::lower(host);
  }

  std::string scheme;
  std::string host;
  std::string user;
  std::string port;
};

/// A * matches only within one part of the URL, and a pattern for IP addresses matches no name. A
/// user or port that `inner` leaves out passes, so the key's feature checks again once it knows
/// them.
bool covers_url(const UrlParts& outer, const UrlParts& inner, uint16_t default_port) {
  const auto has_only = [](const std::string& host, const char* signs) {
    return host.find_first_not_of(signs) == std::string::npos;
  };
  if (has_only(outer.host, "0123456789.*") && !has_only(outer.host, ".*") &&
      !has_only(inner.host, "0123456789.*"))
    return false;
  return outer.scheme == inner.scheme && covers_pattern(outer.host, inner.host) &&
         (outer.user.empty() || inner.user.empty() || covers_pattern(outer.user, inner.user)) &&
         (inner.port.empty() ||
          covers_pattern(outer.port.empty() ? std::to_string(default_port) : outer.port,
                         inner.port));
}

bool is_true(const Value& value) { return value.type == Type::boolean && value.text == "true"; }

}  // namespace

bool is_same(const Value& a, const Value& b) {
  const auto is_scalar = [](const Value& v) {
    return v.type != Type::list && v.type != Type::table;
  };
  if (is_scalar(a) || is_scalar(b)) return is_scalar(a) && is_scalar(b) && a.text == b.text;
  if (a.type != b.type || a.items.size() != b.items.size()) return false;
  if (a.type == Type::list) return std::ranges::equal(a.items, b.items, is_same);
  return std::ranges::all_of(a.items, [&](const Value& member) {
    const Value* other = b.find(member.key);
    return other != nullptr && is_same(member, *other);
  });
}

namespace {

/// Leaving a member out can widen an entry as much as adding one, so both have to be admitted.
bool covers_table(const Value& outer, const Value& inner) {
  const auto is_admitted = [&](const Value& member) {
    const Value* bound = outer.find(member.key);
    if (bound == nullptr) return false;
    if (is_true(*bound) || is_same(*bound, member)) return true;
    const bool is_set = member.key == "hosts" || member.key == "methods" || member.key == "paths";
    if (!is_set || bound->type != Type::list || member.list().empty()) return false;
    return std::ranges::all_of(member.items, [&](const Value& entry) {
      return std::ranges::any_of(bound->items, [&](auto& own) { return is_same(own, entry); });
    });
  };
  return std::ranges::all_of(inner.table(), is_admitted) &&
         std::ranges::all_of(outer.items, [&](const Value& bound) {
           return is_true(bound) || inner.find(bound.key) != nullptr;
         });
}

bool covers(const Item& bound, const Item& wanted, const Locate& locate) {
  const Value& outer = bound.value;
  const Value& inner = wanted.value;
  if (find_key(wanted.key)->type->shape == Shape::map)
    return matches_name(outer.key, inner.key) && (is_true(outer) || is_same(outer, inner));
  if (admits_all(bound)) return true;
  switch (bound_of(wanted.key).match) {
    case Match::path: {
      const std::string place = locate(inner.string());
      return place.empty() || sys::is_within(place, locate(outer.text));
    }
    case Match::name:
    case Match::pattern:
      if (outer.text.find("://") != std::string::npos &&
          inner.string().find("://") != std::string::npos)
        return covers_url(UrlParts(outer.text), UrlParts(inner.text),
                          bound_of(wanted.key).ports[0]);
      return covers_pattern(outer.text, inner.string());
    case Match::published:
      return published_port(outer).host_port == published_port(inner).host_port;
    default:
      return outer.type == Type::table ? covers_table(outer, inner) : is_same(outer, inner);
  }
}

}  // namespace

bool admits_all(const Item& bound) {
  return find_key(bound.key)->type->shape != Shape::scalar && is_true(bound.value) &&
         bound.value.key == "*";
}

void check_bound(const Item& bound) {
  const Shape shape = find_key(bound.key)->type->shape;
  const Match match = bound_of(bound.key).match;
  if (shape != Shape::scalar && (is_true(bound.value) || bound.value.type == Type::table) &&
      (match == Match::equal || admits_all(bound))) {
    return;
  }
  if (match == Match::host) {
    host_pattern(bound.value);
  } else if (match == Match::name) {
    variable_pattern(bound.value);
  } else {
    Policy unused;
    apply(bound, unused);
  }
}

std::vector<Item> bounds_for(const std::string& key, std::span<const Item> bounds) {
  std::vector<Item> chosen;
  for (std::string_view name = key; !name.empty(); name = bound_of(name).wider) {
    for (const auto& bound : bounds) {
      if (bound.key == name) chosen.push_back(bound);
    }
  }
  return chosen;
}

bool is_within(const Item& wanted, std::span<const Item> bounds, const Locate& locate) {
  if (bound_of(wanted.key).match == Match::host)
    return admits_host(wanted.key, host_pattern(wanted.value), bounds);
  return std::ranges::any_of(bounds, [&](auto& bound) { return covers(bound, wanted, locate); });
}

std::vector<HostPattern> hosts_within(const std::string& key, const HostPattern& wanted,
                                      std::span<const Item> bounds) {
  if (admits_host(key, wanted, bounds)) return {wanted};
  std::vector<HostPattern> parts;
  for (const auto& bound : bounds) {
    const HostPattern outer = host_pattern(bound.value);
    const bool is_narrower = covers_hosts(wanted, outer);
    if (!is_narrower && !covers_hosts(outer, wanted)) continue;
    const std::string host = without_port(is_narrower ? outer : wanted);
    const Ports own = ports_of(key, wanted);
    const Ports admitted = ports_of(bound.key, outer);
    if (own == admitted && !wanted.port()) {
      parts.push_back(HostPattern::parse(host));
      continue;
    }
    for (const uint16_t port : own.front() == kAnyPort ? admitted : own) {
      if (has_port(admitted, port))
        parts.push_back(HostPattern::parse(sys::format("{}:{}", host, port)));
    }
  }
  return parts;
}

}  // namespace jail::policy
