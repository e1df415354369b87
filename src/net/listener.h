// Accepts connections from the event loop, in the supervisor and in the proxy process. It reads
// none of their bytes.
#pragma once

#include <functional>

#include "net/address.h"
#include "net/socket.h"

namespace jail::net {

/// A listening TCP socket. Throws sys::Error with the errno.
sys::Fd listen_on(const SocketSource& source, const Address& address, uint16_t port);

/// Accepts connections until it is destroyed.
class Listener {
 public:
  using Handler = std::function<void(sys::Fd)>;

  /// `handler` must not destroy the Listener. Its clients may use `borrowed` of the
  /// kSpareDescriptors that are otherwise kept free.
  Listener(sys::Loop& loop, sys::Fd socket, Handler handler, int borrowed = 0);

  /// Told of each client that is closed for want of descriptors.
  sys::Callback on_dropped;

 private:
  void wait();
  void accept_some();

  sys::Fd socket_;
  sys::Watch watch_;
  sys::Timer pause_;
  Handler handler_;
  int borrowed_;
};

}  // namespace jail::net
