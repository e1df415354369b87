#include "net/company_proxy.h"

#include <algorithm>
#include <charconv>

#include "net/address.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::net {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::optional<unsigned> parse_number(std::string_view text) {
  unsigned value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

CompanyProxy parse_proxy(std::string variable, std::string_view url) {
  CompanyProxy proxy{.variable = std::move(variable)};
  std::string scheme = "http";
  if (const size_t end = url.find("://"); end != kNone) {
    scheme = sys::lower(url.substr(0, end));
    url.remove_prefix(end + 3);
  }
  proxy.socks = scheme == "socks5" || scheme == "socks5h" || scheme == "socks";
  if (!proxy.socks && scheme != "http") return proxy;
  if (const size_t at = url.rfind('@'); at != kNone) {
    const size_t colon = std::min(url.find(':'), at);
    proxy.user = sys::percent_decode(url.substr(0, colon));
    if (colon < at) proxy.password = sys::percent_decode(url.substr(colon + 1, at - colon - 1));
    url.remove_prefix(at + 1);
  }
  proxy.endpoint = policy::parse_authority(url.substr(0, url.find('/')), proxy.socks ? 1080 : 80);
  return proxy;
}

struct Variable {
  std::string name;
  std::string value;
};

std::optional<Variable> first_set(const CompanyProxies::Environment& environment,
                                  std::initializer_list<const char*> names) {
  for (const char* upper : names) {
    for (const std::string& name : {sys::lower(upper), std::string(upper)}) {
      const char* value = environment(name.c_str());
      const auto text = sys::trim(value != nullptr ? value : "");
      if (!text.empty()) return Variable{name, std::string(text)};
    }
  }
  return std::nullopt;
}

/// One entry of NO_PROXY: "*", a domain with its subdomains, an address, or a range of addresses.
bool excepts(std::string_view entry, const policy::Endpoint& target) {
  if (entry == "*") return true;
  if (const size_t slash = entry.find('/'); slash != kNone) {
    const auto base = Address::parse(entry.substr(0, slash));
    const auto bits = parse_number(entry.substr(slash + 1));
    const auto address = Address::parse(target.host.text());
    return base && bits && address && address->within(*base, *bits);
  }
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  const auto listed = policy::parse_authority(entry, target.port);
  if (!listed || listed->port != target.port) return false;
  return listed->host == target.host || target.host.text().ends_with("." + listed->host.text());
}

}  // namespace

std::string CompanyProxy::authorization() const {
  if (user.empty() && password.empty()) return {};
  return "Basic " + sys::to_base64(user + ":" + password);
}

sys::Error CompanyProxy::objection(unsigned status) const {
  if (status != 401 && status != 407) return sys::Error(sys::format("it answered {}", status));
  return sys::Error(
      "it wants other credentials",
      sys::format("outside the jail, set {}=http://USER:PASSWORD@HOST:PORT", variable));
}

std::string CompanyProxy::describe(const sys::Error& error) const {
  return sys::format("the proxy in {} failed: {}; {}", variable, error.what(), error.fix());
}

CompanyProxies CompanyProxies::read(const Environment& environment) {
  CompanyProxies proxies;
  if (const auto set = first_set(environment, {"HTTP_PROXY", "ALL_PROXY", "HTTPS_PROXY"})) {
    proxies.plain_http_ = parse_proxy(set->name, set->value);
  }
  if (const auto set = first_set(environment, {"HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"})) {
    proxies.tunnel_ = parse_proxy(set->name, set->value);
  }
  if (auto set = first_set(environment, {"NO_PROXY"})) {
    std::ranges::replace(set->value, ' ', ',');
    proxies.exceptions_ = sys::split(set->value, ',');
  }
  return proxies;
}

const CompanyProxy* CompanyProxies::choose(const policy::Endpoint& target, Use use) const {
  const auto& proxy = use == Use::tunnel ? tunnel_ : plain_http_;
  // Through the company proxy, loopback would mean the proxy's own machine.
  if (!proxy || target.host.is_loopback()) return nullptr;
  const auto is_excepted = [&](const std::string& entry) { return excepts(entry, target); };
  return std::ranges::any_of(exceptions_, is_excepted) ? nullptr : &*proxy;
}

Failure unreachable(const policy::Endpoint& target, const sys::Error& cause,
                    const CompanyProxy* proxy) {
  const std::string route = proxy != nullptr ? " through the proxy in " + proxy->variable : "";
  return {Failure::Kind::upstream,
          sys::format("cannot reach {}{}: {}", target.str(), route, cause.what()), cause.fix(),
          cause.code()};
}

}  // namespace jail::net
