#include "net/virtual_listeners.h"

#include "policy/network.h"

namespace jail::net {

/// The command sees the machine's own resolv.conf, so a connection to any name server goes to
/// jail's resolver.
VirtualListeners::Key VirtualListeners::key_for(const Address& address, uint16_t port) {
  return {port == policy::kResolverPort ? "" : std::string(address.bytes()), port};
}

Opening VirtualListeners::open(const Address& address, uint16_t port, Handler handler) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = handlers_.emplace(key_for(address, port), std::move(handler));
  if (!is_new) {
    errno = EADDRINUSE;
    sys::throw_errno("listen on", policy::Endpoint{address.host(), port}.str());
  }
  return {this, [place = place](VirtualListeners* self) {
            const std::lock_guard held(self->mutex_);
            self->handlers_.erase(place);
          }};
}

bool VirtualListeners::has(const Address& address, uint16_t port) const {
  const std::lock_guard lock(mutex_);
  return handlers_.contains(key_for(address, port));
}

void VirtualListeners::enter(const Address& address, uint16_t port, sys::Fd connection) const {
  const auto found = handlers_.find(key_for(address, port));
  if (found == handlers_.end()) return;
  const Handler handler = found->second;  // A copy, as it may remove its own entry.
  handler(std::move(connection));
}

}  // namespace jail::net
