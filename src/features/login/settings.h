// The profile key login.hosts, and the checks on a URL that the command wants opened in the user's
// browser. The supervisor runs this. The URL comes from the command and is untrusted.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "policy/host.h"
#include "policy/key_table.h"
#include "policy/network.h"
#include "policy/origin.h"

namespace jail::login {

constexpr size_t kMaxLoginUrlSize = 8192;

/// An https URL from inside the jail, restricted to syntax that jail and all browsers parse alike.
struct LoginUrl {
  /// Throws sys::Error with the reason.
  static LoginUrl parse(std::string_view text);

  policy::Endpoint site;
  std::string text;  ///< Rebuilt from its parsed parts. Only this goes to the browser.
  std::optional<uint16_t> callback_port;  ///< Where redirect_uri points, if to loopback.
};

constexpr const char* kHostsKey = "login.hosts";

/// The [login] table.
struct Login {
  policy::List<policy::HostPattern> hosts;  ///< Without a port: 443.

  /// Throws sys::Error unless pages of `site` may be opened. `offline` and `deny` beat `hosts`.
  void check(const policy::Endpoint& site, const policy::Network& network) const;
};

std::span<const policy::Key> keys();

}  // namespace jail::login
