// Network hosts (domain names and IP addresses), ports, and the patterns that match them. The
// supervisor and the proxy use this. The strict parsers take untrusted text from the command; the
// forgiving ones take what a person typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jail::policy {

/// A host in its one canonical spelling: a lower-case ASCII name without a trailing dot, or an IP
/// address as inet_ntop prints it. An IPv4-mapped address is its IPv4 address.
class Host {
 public:
  enum class Kind { name, ipv4, ipv6 };

  /// The strict parse, for names that come from inside the jail.
  static std::optional<Host> parse(std::string_view text);

  const std::string& text() const { return text_; }
  Kind kind() const { return kind_; }
  bool is_address() const { return kind_ != Kind::name; }
  /// "localhost", or a loopback address.
  bool is_loopback() const;
  /// "localhost", 127.0.0.1 or ::1, which all reach the same port of the user's machine.
  bool is_localhost() const {
    return text_ == "localhost" || text_ == "127.0.0.1" || text_ == "::1";
  }
  bool operator==(const Host&) const = default;

 private:
  Host(std::string text, Kind kind) : text_(std::move(text)), kind_(kind) {}

  std::string text_;
  Kind kind_;
};

struct Endpoint {
  Host host;
  uint16_t port;

  /// "name:443" or "[::1]:443".
  std::string str() const;
  bool operator==(const Endpoint&) const = default;
};

/// The host and port of an http, https, ws or wss URL that a person typed. Throws sys::Error.
Endpoint parse_url_endpoint(std::string_view url);

/// The strict parse of "host", "host:port" or "[address]:port". Without `default_port`, the port
/// is required.
std::optional<Endpoint> parse_authority(std::string_view text,
                                        std::optional<uint16_t> default_port = std::nullopt);

/// A port from 1 to 65535, in decimal digits only.
std::optional<uint16_t> parse_port(std::string_view text);

/// One entry of an allow or deny list: "host", "*.domain" or "*", with or without ":port".
class HostPattern {
 public:
  /// The forgiving parse, for what people type. Throws sys::Error showing the right spelling.
  static HostPattern parse(std::string_view typed);
  explicit HostPattern(const Endpoint& exactly);

  /// Looks at the host alone. A wildcard never matches an IP address, nor "*.domain" the domain.
  bool matches(const Host& host) const;
  /// Whether this is "*", with or without a port.
  bool is_any() const { return !host_; }
  std::optional<uint16_t> port() const { return port_; }
  /// The one host that this pattern names, unless it has a wildcard.
  std::optional<Host> exact_host() const;
  std::string str() const;

 private:
  HostPattern() = default;

  std::optional<Host> host_;  // Empty for "*".
  bool wildcard_ = false;
  std::optional<uint16_t> port_;
};

}  // namespace jail::policy
