#include "net/listener.h"

#include <netinet/tcp.h>

namespace jail::net {
namespace {

constexpr std::string_view kCongestionControl = "reno";  // Every kernel has it, for every user.
constexpr int kAcceptsPerTurn = 32;
constexpr std::chrono::milliseconds kPause{100};

}  // namespace

sys::Fd listen_on(const SocketSource& source, const Address& address, uint16_t port) {
  sys::Fd socket = source(address.family(), SOCK_STREAM, 0);
  set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  // Loopback loses nothing, and BBR, where that is the default, would pace it with timers.
  setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, kCongestionControl.data(),
             kCongestionControl.size());
  const SocketAddress local(address, port);
  if (bind(socket.get(), local.get(), local.size()) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    const int code = errno;
    const std::string name = policy::Endpoint{address.host(), port}.str();
    errno = code;
    sys::throw_errno("listen on", name);
  }
  return socket;
}

Listener::Listener(sys::Loop& loop, sys::Fd socket, Handler handler, int borrowed)
    : socket_(std::move(socket)),
      watch_(loop, socket_.get()),
      pause_(loop),
      handler_(std::move(handler)),
      borrowed_(borrowed) {
  wait();
}

void Listener::wait() {
  watch_.when_readable([this] { accept_some(); });
}

void Listener::accept_some() {
  for (int i = 0; i < kAcceptsPerTurn; ++i) {
    sys::Fd client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (client && !is_spare_descriptor(std::max(client.get() - borrowed_, 0))) {
      handler_(std::move(client));
    } else if (client) {
      if (on_dropped) on_dropped();
    } else if (errno == EAGAIN) {
      break;
    } else if (errno != ECONNABORTED) {
      // Out of descriptors or memory. The socket stays readable, so waiting on it would spin.
      pause_.start(kPause, [this] { wait(); });
      return;
    }
  }
  wait();
}

}  // namespace jail::net
