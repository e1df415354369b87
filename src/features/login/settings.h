// The profile key login.hosts, which lists the sites whose pages the command may have opened. The
// supervisor runs this. The site that is checked comes from the command and is not trusted.
#pragma once

#include "features/login/login_url.h"
#include "policy/host.h"
#include "policy/key_table.h"
#include "policy/network.h"
#include "policy/origin.h"

namespace jail::login {

constexpr const char* kHostsKey = "login.hosts";

/// The [login] table.
struct Login {
  policy::List<policy::HostPattern> hosts;  ///< Without a port: 443.

  /// Throws sys::Error unless pages of `site` may be opened. `offline` and `deny` beat `hosts`.
  void check(const policy::Endpoint& site, const policy::Network& network) const;
};

std::span<const policy::Key> keys();

}  // namespace jail::login
