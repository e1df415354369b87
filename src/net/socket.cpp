#include "net/socket.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "net/bounds.h"
#include "net/claim.h"
#include "sys/faults.h"

namespace jail::net {
namespace {

// A peer that keeps sending must not starve the event loop.
constexpr unsigned kReadsPerTurn = 16;

ssize_t receive(int fd, std::string& into) {
  // Only the loop's thread reads. On the stack, each of its pages would be probed at every call.
  static std::array<char, Claim::kLargestRead> buffer;
  const ssize_t count = recv(fd, buffer.data(), Claim::read_size(), MSG_DONTWAIT);
  if (count > 0) into.append(buffer.data(), count);
  return count;
}

}  // namespace

sys::Fd host_socket(int domain, int type, int protocol) {
  return sys::own(::socket(domain, type | SOCK_CLOEXEC, protocol), "open a socket");
}

// The kernel hands out the lowest free number, so a high one means that all below it are in use.
bool is_spare_descriptor(int fd) {
  static const rlim_t limit = [] {
    rlimit files{};
    return getrlimit(RLIMIT_NOFILE, &files) == 0 ? files.rlim_cur : RLIM_INFINITY;
  }();
  return static_cast<rlim_t>(fd) + kSpareDescriptors >= limit;
}

void set_option(int fd, int level, int name) {
  const int on = 1;
  sys::check(setsockopt(fd, level, name, &on, sizeof on), "set a socket option");
}

sys::Task<bool> Socket::fill() {
  for (bool wait = ++reads_ % kReadsPerTurn == 0;; wait = true) {
    if (wait) {
      const Claim claim(input());
      co_await readable();
    }
    const ssize_t count = receive(fd(), input());
    if (count >= 0) co_return count > 0;
    if (errno != EAGAIN) sys::throw_errno("read from the connection");
  }
}

sys::Task<bool> Socket::write(std::string_view bytes) {
  const Claim claim(bytes.size());
  while (!bytes.empty()) {
    const ssize_t count = send(fd(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      co_await writable();
    } else {
      // After such a fault the peer is still there, and would wait for these bytes for ever.
      sys::throw_if_fault("write to the connection");
      co_return false;
    }
  }
  co_return true;
}

void Socket::end_output() { shutdown(fd(), SHUT_WR); }

void Socket::abort() {
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(fd(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

bool Socket::is_silent() {
  char byte = 0;
  return input().empty() && recv(fd(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

}  // namespace jail::net
