// Host ports and published ports. The supervisor relays their bytes without parsing them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/context.h"
#include "policy/keys.h"

namespace jail::net {

/// PORT, if `hosts` is localhost:PORT, 127.0.0.1:PORT or [::1]:PORT, which all name a host port.
std::optional<uint16_t> host_port_in(const policy::HostPattern& hosts);
/// The entry of network.host_ports that an entry localhost:PORT of network.allow stands for. Any
/// other item is returned as it is.
policy::Item as_host_port(const policy::Item& item);

/// Raw TCP between the jail's loopback and that of the user's machine, in either direction.
class Ports {
 public:
  explicit Ports(Context& context) : context_(context) {}

  /// Makes the host's `port` reachable inside, if the rules allow it. Throws sys::Error.
  void open_host_port(uint16_t port);
  bool is_host_port(uint16_t port) const { return host_ports_.contains(port); }
  /// Whether a published port leads to this port inside.
  bool is_published(uint16_t jail_port) const;

  /// Throws sys::Error with the cause and the fix. Publishing the same again does nothing.
  void publish(policy::PublishedPort port);
  /// Connections that are open stay so.
  void unpublish(uint16_t host_port) { published_.erase(host_port); }

 private:
  using Listeners = std::vector<Opening>;
  struct Published {
    uint16_t jail_port;
    Listeners listeners;
  };

  enum class Side { inside, outside };
  Listeners listen(Side side, uint16_t port, const Context::Service& service);

  Context& context_;
  std::map<uint16_t, Listeners> host_ports_;
  std::map<uint16_t, Published> published_;
};

}  // namespace jail::net
