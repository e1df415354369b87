#include "features/login/login_url.h"

#include <algorithm>
#include <charconv>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::login {
namespace {

constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kMinCallbackPort = 1024;
constexpr size_t kNone = std::string_view::npos;

/// RFC 3986's alphabet. Browsers repair other characters, each in its own way.
bool is_url_character(char c) {
  return c > ' ' && c < 0x7f && std::string_view("\"<>\\^`{|}").find(c) == kNone;
}

struct WebUrl {
  std::string scheme;
  policy::Endpoint endpoint;
  std::string_view rest;  ///< The path, the query and the fragment.
};

std::optional<WebUrl> parse_web_url(std::string_view text) {
  const size_t end = text.find("://");
  const std::string scheme = sys::lower(text.substr(0, end));
  if (end == kNone || (scheme != "http" && scheme != "https")) return {};
  text.remove_prefix(end + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  // A user part fails here, as no host has an "@".
  const auto endpoint =
      policy::parse_authority(authority, scheme == "http" ? kHttpPort : kHttpsPort);
  if (!endpoint) return {};
  return WebUrl{scheme, *endpoint, text.substr(authority.size())};
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      const char* stop =
          std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr;
      if (stop - digits.data() != 2) throw sys::Error("it has a % without two hexadecimal digits");
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

/// Some openers hand the URL to a shell or to PowerShell, where these would be code.
std::string without_shell_characters(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool special = std::string_view("$'();").find(c) != kNone;
    safe += special ? sys::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

std::optional<std::string> redirect_in(std::string_view rest) {
  rest = rest.substr(0, rest.find('#'));
  const size_t query = rest.find('?');
  if (query == kNone) return {};
  std::optional<std::string> found;
  for (const auto& field : sys::split(rest.substr(query + 1), '&')) {
    const size_t equals = field.find('=');
    if (equals == kNone || percent_decoded(field.substr(0, equals)) != "redirect_uri") continue;
    if (found) throw sys::Error("it has more than one redirect_uri");
    found = percent_decoded(field.substr(equals + 1));
  }
  return found;
}

std::optional<uint16_t> callback_port_in(std::string_view rest) {
  const auto redirect = redirect_in(rest);
  if (!redirect) return {};
  const auto url = parse_web_url(*redirect);
  if (!url || !std::ranges::all_of(*redirect, is_url_character)) {
    throw sys::Error("its redirect_uri is not a plain http or https URL");
  }
  const auto& [host, port] = url->endpoint;
  if (!host.is_loopback()) return {};
  if (host.kind() == policy::Host::Kind::ipv4 && host.text() != "127.0.0.1") {
    throw sys::Error("its callback is not on localhost, 127.0.0.1 or ::1");
  }
  if (port < kMinCallbackPort) {
    throw sys::Error(sys::format("its callback port, {}, is below {}", port, kMinCallbackPort));
  }
  return port;
}

}  // namespace

LoginUrl LoginUrl::parse(std::string_view text) {
  if (text.size() > kMaxLoginUrlSize) {
    throw sys::Error(sys::format("it is longer than {} bytes", kMaxLoginUrlSize));
  }
  if (!std::ranges::all_of(text, is_url_character)) {
    throw sys::Error("it has a character that a URL cannot have");
  }
  if (sys::lower(text.substr(0, 8)) != "https://") throw sys::Error("it is not an https URL");
  const auto url = parse_web_url(text);
  if (!url) throw sys::Error("it does not start with a plain host and port");
  std::string authority = url->endpoint.str();
  if (url->endpoint.port == kHttpsPort) authority.erase(authority.rfind(':'));
  return {url->endpoint, "https://" + authority + without_shell_characters(url->rest),
          callback_port_in(url->rest)};
}

}  // namespace jail::login
