#include "net/dial.h"

#include <netinet/tcp.h>

#include <array>

namespace jail::net {
namespace {

constexpr std::chrono::milliseconds kAttemptDelay{250};  // RFC 8305's advice.

/// A client's own keepalives end at the proxy, and a NAT may forget a connection after four
/// minutes.
void keep_alive(int fd) {
  constexpr int kIdleSeconds = 60;
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE);
  ::setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &kIdleSeconds, sizeof kIdleSeconds);
}

[[noreturn]] void fail(int code) { throw sys::Error(sys::describe_errno(code), {}, code); }

sys::Task<sys::Fd> dial_one(sys::Loop& loop, const SocketSource& source, Address address,
                            uint16_t port) {
  sys::Fd fd = source(address.family(), SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (is_spare_descriptor(fd.get())) fail(EMFILE);
  set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY);
  keep_alive(fd.get());
  const SocketAddress remote(address, port);
  if (connect(fd.get(), remote.get(), remote.size()) != 0 && errno != EINPROGRESS) fail(errno);
  // A second connect(2) gives the outcome. On loopback it is known already, which saves a turn of
  // the event loop.
  while (connect(fd.get(), remote.get(), remote.size()) != 0 && errno != EISCONN) {
    if (errno != EALREADY) fail(errno);
    sys::Watch watch(loop, fd.get());
    sys::Ready writable(watch, &sys::Watch::when_writable);
    co_await writable;
  }
  co_return fd;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): as deep as the list is long, and lookups cap that.
sys::Task<sys::Fd> dial(sys::Loop& loop, const SocketSource& source,
                        std::span<const Address> addresses, uint16_t port) {
  auto first = dial_one(loop, source, addresses.front(), port);
  if (addresses.size() == 1) co_return co_await first;
  co_await sys::run_for(loop, kAttemptDelay, first);
  auto rest = dial(loop, source, addresses.subspan(1), port);
  co_await sys::Either(first, rest);
  if (!first.done() || first.failed()) {
    try {
      co_return co_await rest;
    } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): the first's error is reported.
    }
  }
  co_return co_await first;
}

sys::Task<SocketPtr> dial_loopback(sys::Loop& loop, const SocketSource& source, uint16_t port) {
  const std::array addresses{Address::loopback4(), Address::loopback6()};
  sys::Fd socket = co_await dial(loop, source, addresses, port);
  co_return std::make_unique<Socket>(loop, std::move(socket));
}

}  // namespace jail::net
