// Takes the place of listening sockets under --isolation landlock. It runs in the supervisor. The
// command chooses the addresses that are looked up.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "net/address.h"
#include "sys/fd.h"

namespace jail::net {

/// A handle on a listener or service, which is closed when the handle is destroyed.
using Opening = std::shared_ptr<void>;

/// The addresses that the supervisor serves to a jail without a network namespace. No socket
/// listens at them: the socket emulator intercepts the command's connections and passes them to
/// enter().
class VirtualListeners {
 public:
  using Handler = std::function<void(sys::Fd)>;

  /// Throws sys::Error with EADDRINUSE if the address is served already.
  Opening open(const Address& address, uint16_t port, Handler handler);
  /// The only call that other threads may make.
  bool has(const Address& address, uint16_t port) const;
  void enter(const Address& address, uint16_t port, sys::Fd connection) const;

 private:
  using Key = std::pair<std::string, uint16_t>;
  static Key key_for(const Address& address, uint16_t port);

  mutable std::mutex mutex_;
  std::map<Key, Handler> handlers_;
};

}  // namespace jail::net
