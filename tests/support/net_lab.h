#pragma once

#include <optional>
#include <string>

#include "support/scene.h"

namespace jail::test::network {

/// A scene with the servers of mocks/net_servers.py running outside the jail. a.test, b.test and a
/// few more resolve to 127.0.0.1, six.test to ::1, and both.test to both. TLS clients trust
/// cert.pem in the project.
class NetLab : public Scene {
 public:
  NetLab();

  /// `command` in a jail whose profile has `rules` as its [network] table.
  Command confined(const std::string& rules, const Strings& command) const;
  Result inside(const std::string& rules, const Strings& command) const;
  Result outside(const Strings& command) const;
  /// A line for each request, TLS hello and lookup that has reached the servers.
  std::string seen() const { return read("~/servers/seen"); }

  /// On 127.0.0.1:3128, for staff:s3cret. Like most company proxies, it tunnels to 443 only.
  void start_tinyproxy();
  std::string tinyproxy_log() const { return read("~/tinyproxy.log"); }

 private:
  HostsEntry four_{"127.0.0.1", "a.test b.test aa.test sub.a.test sub.b.test both.test"};
  HostsEntry six_{"::1", "six.test both.test"};
  std::optional<Process> servers_;
  std::optional<Process> tinyproxy_;
};

Strings shell(const std::string& script);
/// Runs `code` after the functions of mocks/net_client.py.
Strings python(const std::string& code);
/// Rules that allow `hosts`, separated by spaces, and let them resolve to loopback.
std::string allowing(const std::string& hosts);
/// The proxy process of that supervisor, or 0 if it has none that is alive.
pid_t proxy_of(pid_t supervisor);
size_t count(const std::string& text, const std::string& part);

}  // namespace jail::test::network
