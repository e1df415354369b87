#include "policy/host.h"

#include <arpa/inet.h>
#include <idn2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::policy {
namespace {

constexpr size_t kMaxName = 253;
constexpr size_t kMaxLabel = 63;
constexpr size_t kNone = std::string_view::npos;
constexpr const char* kForms =
    "write it as example.com, *.example.com, example.com:8443, 192.0.2.1 or [2001:db8::1]:443";

bool made_of(std::string_view text, std::string_view alphabet) {
  return text.find_first_not_of(alphabet) == kNone;
}

// getaddrinfo reads 127.1, 0x7f000001 and 2130706433 as addresses, so none may pass as a name.
bool is_number(std::string_view label) {
  return made_of(label, "0123456789") ||
         (label.starts_with("0x") && made_of(label.substr(2), "0123456789abcdef"));
}

bool is_name(std::string_view text) {
  if (text.size() > kMaxName) return false;
  for (;;) {
    const auto label = text.substr(0, text.find('.'));
    if (label.empty() || label.size() > kMaxLabel || label.front() == '-' ||
        !made_of(label, "abcdefghijklmnopqrstuvwxyz0123456789-_")) {
      return false;
    }
    if (label.size() == text.size()) return !is_number(label);
    text.remove_prefix(label.size() + 1);
  }
}

std::string print_address(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address, text.data(), text.size());
}

struct Authority {
  std::string_view host;
  std::optional<std::string_view> port;
};

Authority split_port(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == kNone) return {text};
  const auto host = text.substr(0, colon);
  if (host.find(':') != kNone && !host.ends_with(']')) return {text};  // A bare IPv6 address.
  return {host, text.substr(colon + 1)};
}

std::string bracketed(const Host& host) {
  return host.kind() == Host::Kind::ipv6 ? "[" + host.text() + "]" : host.text();
}

[[noreturn]] void reject(std::string_view typed, std::string_view problem, std::string_view fix) {
  throw sys::Error(sys::format("'{}' {}", sys::printable(typed), problem), sys::printable(fix));
}

std::optional<Host> parse_international(std::string_view text) {
  const bool ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  if (ascii || text.find('\0') != kNone) return Host::parse(text);
  char* encoded = nullptr;
  const int flags = IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL;
  if (idn2_to_ascii_8z(std::string(text).c_str(), &encoded, flags) != IDN2_OK) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> owner(encoded, idn2_free);
  return Host::parse(encoded);
}

std::optional<uint16_t> typed_port(std::string_view typed, const Authority& authority) {
  if (!authority.port) return std::nullopt;
  const auto port = parse_port(*authority.port);
  if (!port) {
    reject(typed, "has no valid port",
           sys::format("a port is a number from 1 to 65535, as in {}:443", authority.host));
  }
  return port;
}

/// What a person typed, split into the parts of a URL. Every part but the authority may be missing.
struct Url {
  explicit Url(std::string_view text) {
    if (const size_t end = text.find("://"); end != kNone) {
      scheme = sys::lower(text.substr(0, end));
      text.remove_prefix(end + 3);
    }
    authority = text.substr(0, text.find_first_of("/?#\\"));
    rest = text.substr(authority.size());
    if (const size_t at = authority.rfind('@'); at != kNone) {
      has_user = true;
      authority.remove_prefix(at + 1);
    }
  }

  std::optional<uint16_t> web_port() const {
    if (scheme == "http" || scheme == "ws") return 80;
    if (scheme == "https" || scheme == "wss") return 443;
    return std::nullopt;
  }

  std::string scheme;
  std::string_view authority;
  std::string_view rest;
  bool has_user = false;
};

// These parts are refused, because ignoring one would allow something that the user did not mean.
void require_only_host(std::string_view typed, const Url& url) {
  const Authority parts = split_port(url.authority);
  const bool ssh = url.scheme == "ssh" || (url.scheme.empty() && url.has_user);
  const bool has_port = parts.port && parse_port(*parts.port);
  if (ssh && !has_port)
    reject(url.authority, "needs a port", sys::format("write {}:22", parts.host));
  // The message leaves out the user part, which may hold a password.
  if (url.has_user) {
    reject(url.authority, "cannot have a user name", sys::format("write {}", url.authority));
  }
  if (!url.scheme.empty() && !url.web_port() && !has_port) {
    reject(typed, "needs a port", sys::format("write {}:PORT", parts.host));
  }
  if (url.rest.empty() || url.rest == "/") return;
  const auto host = Host::parse(url.authority);
  if (host && host->is_address() && made_of(url.rest, "/0123456789")) {
    reject(typed, "is a range of addresses", "list each address by itself");
  }
  reject(typed, "has a path, but a host is matched as a whole",
         sys::format("write {}", url.authority));
}

}  // namespace

std::optional<Host> Host::parse(std::string_view text) {
  if (text.find('\0') != kNone) return std::nullopt;
  if (text.find(':') != kNone) {
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    in6_addr address{};
    if (inet_pton(AF_INET6, std::string(text).c_str(), &address) != 1) return std::nullopt;
    if (IN6_IS_ADDR_V4MAPPED(&address)) {
      return Host(print_address(AF_INET, &address.s6_addr[12]), Kind::ipv4);
    }
    return Host(print_address(AF_INET6, &address), Kind::ipv6);
  }
  if (text.ends_with('.')) text.remove_suffix(1);
  std::string name = sys::lower(text);
  if (is_name(name)) return Host(std::move(name), Kind::name);
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) != 1) return std::nullopt;
  return Host(print_address(AF_INET, &address), Kind::ipv4);
}

bool Host::is_loopback() const {
  return text_ == "localhost" || text_ == "::1" ||
         (kind_ == Kind::ipv4 && text_.starts_with("127."));
}

std::string Endpoint::str() const { return sys::format("{}:{}", bracketed(host), port); }

std::optional<uint16_t> parse_port(std::string_view text) {
  uint16_t port = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, port);
  if (error != std::errc{} || stop != end || port == 0) return std::nullopt;
  return port;
}

std::optional<Endpoint> parse_authority(std::string_view text,
                                        std::optional<uint16_t> default_port) {
  const Authority parts = split_port(text);
  const auto host = Host::parse(parts.host);
  const auto port = parts.port ? parse_port(*parts.port) : default_port;
  if (!host || !port) return std::nullopt;
  return Endpoint{*host, *port};
}

Endpoint parse_url_endpoint(std::string_view url) {
  const Url parts(sys::trim(url));
  const Authority authority = split_port(parts.authority);
  const auto web_port = parts.web_port();
  const auto host = parse_international(authority.host);
  // A URL's user part and query may hold secrets.
  const std::string shown =
      (parts.scheme.empty() ? "" : parts.scheme + "://") + std::string(parts.authority);
  if (!web_port || !host) {
    reject(shown, "is not an http or https URL", "write it as https://example.com/path");
  }
  return {*host, typed_port(shown, authority).value_or(*web_port)};
}

HostPattern::HostPattern(const Endpoint& exactly) : host_(exactly.host), port_(exactly.port) {}

HostPattern HostPattern::parse(std::string_view typed) {
  const Url url(sys::trim(typed));
  require_only_host(typed, url);
  const Authority authority = split_port(url.authority);
  std::string_view name = authority.host;

  HostPattern pattern;
  pattern.port_ = typed_port(typed, authority);
  pattern.wildcard_ = name == "*" || name.starts_with("*.");
  if (name == "*") return pattern;
  if (pattern.wildcard_) name.remove_prefix(2);
  pattern.host_ = parse_international(name);
  if (pattern.host_ && !(pattern.wildcard_ && pattern.host_->is_address())) return pattern;

  const auto domain = Host::parse(name.substr(std::min(name.find_first_not_of("*."), name.size())));
  if (domain && !domain->is_address()) {
    reject(typed, "is not a host",
           sys::format("write *.{0} for its subdomains, or {0} for itself", domain->text()));
  }
  if (name.find_first_of(", ") != kNone) reject(typed, "is not one host", "give each by itself");
  reject(typed, "is not a host", kForms);
}

bool HostPattern::matches(const Host& host) const {
  if (!wildcard_) return host_ == host;
  if (host.is_address()) return false;
  if (!host_) return true;
  const std::string& name = host.text();
  const std::string& domain = host_->text();
  return name.size() > domain.size() && name.ends_with(domain) &&
         name[name.size() - domain.size() - 1] == '.';
}

std::optional<Host> HostPattern::exact_host() const { return wildcard_ ? std::nullopt : host_; }

std::string HostPattern::str() const {
  std::string text = "*";
  if (host_) text = (wildcard_ ? "*." : "") + bracketed(*host_);
  return port_ ? sys::format("{}:{}", text, *port_) : text;
}

}  // namespace jail::policy
