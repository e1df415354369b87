// The proxies that the user's environment names. The supervisor reads that trusted setting and
// dials; the proxy process parses what such a proxy answers.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "net/failure.h"
#include "policy/host.h"
#include "sys/error.h"
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::net {

/// A proxy that the user's environment names. Only `variable` may be shown inside the jail.
struct CompanyProxy {
  std::string variable;
  /// Empty if the value is not understood. Connections then fail rather than go round the proxy.
  std::optional<policy::Endpoint> endpoint;
  bool socks = false;
  std::string user;
  std::string password;

  /// The value for Proxy-Authorization; empty without credentials.
  std::string authorization() const;
  /// Says what an HTTP status from the proxy means.
  sys::Error objection(unsigned status) const;
  /// The text to list among the refusals for an error that has a fix. Few clients show why a tunnel
  /// failed, and only the user can correct a wrong setting.
  std::string describe(const sys::Error& error) const;
};

/// HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY. The lower-case spelling of each wins.
class CompanyProxies {
 public:
  using Environment = std::function<const char*(const char* name)>;
  enum class Use : uint8_t { plain_http, tunnel };

  static CompanyProxies read(const Environment& environment);

  /// Null if `target` is dialled directly.
  const CompanyProxy* choose(const policy::Endpoint& target, Use use) const;

 private:
  std::optional<CompanyProxy> plain_http_;
  std::optional<CompanyProxy> tunnel_;
  sys::Strings exceptions_;
};

/// A socket that the supervisor has connected for a target.
struct Upstream {
  sys::Fd socket;
  /// Set if the socket ends at this proxy, not at the target.
  std::optional<CompanyProxy> company;
  /// That proxy has to be asked for a tunnel. Otherwise it takes whole HTTP requests.
  bool needs_tunnel = false;
};

/// "cannot reach TARGET: CAUSE", naming the company proxy if the cause lies with it.
Failure unreachable(const policy::Endpoint& target, const sys::Error& cause,
                    const CompanyProxy* proxy = nullptr);

}  // namespace jail::net
