// Gives each allowed name an address inside the jail. It runs in the supervisor, on names that the
// command chooses.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "net/context.h"
#include "net/loopback.h"

namespace jail::net {

/// The transparent listeners, for programs that ignore the proxy variables. Each allowed name gets
/// a local address of its own, so the address that was dialled tells the name.
class FakeIps {
 public:
  explicit FakeIps(Context& context) : context_(context) {}

  /// Routes the range of fake addresses to loopback.
  static void start(Loopback& loopback);
  /// Listens for what is dialled without a lookup: listed addresses, and localhost.
  void follow_rules(Loopback& loopback);
  /// For a name that the command finds at `address` without asking the resolver.
  void add_known(const policy::Host& name, const Address& address);
  /// Answers a DNS query from the rules alone, so that no query leaves. The name is not trusted.
  protocol::LookupResult look_up(const protocol::Lookup& query);
  /// Whether a listed address takes this port on the jail's loopback.
  bool holds_loopback_port(uint16_t port) const;

 private:
  struct FakeIp {
    policy::Host host;
    Address address;
    std::map<uint16_t, Opening> listeners;
  };

  /// The address that stands for `name`, listening on `ports`. Empty if it can listen on none.
  std::optional<Address> address_for(const policy::Host& name, const std::vector<uint16_t>& ports);
  void add_fixed(Loopback& loopback, const policy::Host& host);
  void listen(FakeIp& fake_ip, uint16_t port);
  Address unused_address();
  void make_room();

  Context& context_;
  std::list<FakeIp> fixed_;
  std::list<FakeIp> names_;  // The most recently looked up comes first.
  uint32_t next_ = 0;
};

}  // namespace jail::net
