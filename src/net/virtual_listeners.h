// Stands in for listening sockets under --isolation landlock. It runs in the supervisor.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "net/address.h"
#include "sys/fd.h"

namespace jail::net {

/// Something that is served until this is destroyed.
using Opening = std::shared_ptr<void>;

/// What the supervisor serves to a jail that has no network namespace. Nothing listens at these
/// addresses: whoever intercepts the command's connections brings them here.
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
