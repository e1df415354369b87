#include "sandbox/landlock_only/tcp_pair.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <chrono>

namespace jail::sandbox {

int connect_at_once(int socket, const RawAddress& address) {
  const int flags = ::fcntl(socket, F_GETFL);
  const bool waits = (flags & O_NONBLOCK) == 0;
  if (waits) ::fcntl(socket, F_SETFL, flags | O_NONBLOCK);
  int error = ::connect(socket, address.get(), address.size) == 0 ? 0 : errno;
  // On loopback the handshake is over by now, unless the server's queue is full.
  if (error == EINPROGRESS) error = ::connect(socket, address.get(), address.size) == 0 ? 0 : errno;
  if (waits) ::fcntl(socket, F_SETFL, flags);
  // A blocking socket can be reported as connected, since reads and writes wait for the handshake.
  if (error == EALREADY) return waits ? 0 : EINPROGRESS;
  return error;
}

TcpPair::TcpPair()
    : listener_(sys::own(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                         "make a socket")) {
  const int on = 1;
  // Accepted sockets inherit it.
  ::setsockopt(listener_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const RawAddress local = RawAddress::of(TcpAddress::loopback(true, 0), AF_INET);
  sys::check(::bind(listener_.get(), local.get(), local.size), "listen on", "127.0.0.1");
  sys::check(::listen(listener_.get(), SOMAXCONN), "listen on", "127.0.0.1");
  address_ = RawAddress::of_socket(listener_.get()).tcp().value_or(TcpAddress());
}

sys::Fd TcpPair::accept_from(const std::optional<TcpAddress>& wanted) {
  for (int count = 0; count <= SOMAXCONN; ++count) {
    RawAddress peer{.size = sizeof(sockaddr_storage)};
    sys::Fd end(::accept4(listener_.get(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!end && errno == EAGAIN) break;
    if (!end && errno != ECONNABORTED) sys::throw_errno("accept a connection");
    if (end && wanted && peer.tcp() == wanted) return end;
  }
  return {};
}

sys::Fd TcpPair::join(int socket, int family) {
  using namespace std::chrono_literals;
  accept_from({});
  const int off = 0;
  if (family == AF_INET6) ::setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  errno = connect_at_once(socket, RawAddress::of(address_, family));
  if (errno != 0 && errno != EINPROGRESS) sys::throw_errno("connect to the supervisor");
  const auto own = RawAddress::of_socket(socket).tcp();
  for (const auto end = std::chrono::steady_clock::now() + 5s;;) {
    if (sys::Fd other = accept_from(own)) return other;
    if (std::chrono::steady_clock::now() > end) throw sys::Error("no connection", {}, ETIMEDOUT);
    pollfd waiting{listener_.get(), POLLIN, 0};
    ::poll(&waiting, 1, 100);
  }
}

}  // namespace jail::sandbox
