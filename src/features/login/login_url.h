// Parses a URL that the command wants opened in the user's browser. It runs in the supervisor, and
// the URL is not trusted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/host.h"

namespace jail::login {

constexpr uint16_t kHttpsPort = 443;
constexpr size_t kMaxLoginUrlSize = 8192;

/// An https URL from inside the jail, restricted to syntax that jail and all browsers parse alike.
struct LoginUrl {
  /// Throws sys::Error with the reason.
  static LoginUrl parse(std::string_view text);

  policy::Endpoint site;
  std::string text;  ///< Rebuilt from its parsed parts. Only this goes to the browser.
  std::optional<uint16_t> callback_port;  ///< Where redirect_uri points, if to loopback.
};

}  // namespace jail::login
