// Listens on one side of the link wherever the other side has a listener, so that the two loopback
// interfaces act as one. The bridge and the guest relay each have a Mirror. The guest's list of
// servers is not trusted; at worst it takes ports in the jail's own network namespace.
#pragma once

#include <functional>
#include <map>

#include "sandbox/gvisor/link.h"

namespace jail::sandbox::gvisor {

class Mirror {
 public:
  /// Listens at `wanted` and nowhere else. One that is taken is tried again at the next call.
  void follow(const std::vector<Endpoint>& wanted);
  /// The TCP listeners of this network namespace but the Mirror's. One for any address is given as
  /// the loopback addresses.
  std::vector<Endpoint> others() const;

  void add_events(std::vector<pollfd>& events) const;
  /// Accepts the clients of the listeners that are ready among `events`.
  void accept(const std::vector<pollfd>& events,
              const std::function<void(const Endpoint&, sys::Fd)>& on_client) const;

 private:
  std::map<Endpoint, sys::Fd> listeners_;
};

/// A non-blocking socket that has begun to connect. Empty if that has failed already.
sys::Fd begin_connecting(const Endpoint& target);

}  // namespace jail::sandbox::gvisor
