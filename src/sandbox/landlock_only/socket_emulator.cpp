#include "sandbox/landlock_only/socket_emulator.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <thread>

#include "sandbox/landlock_only/pty.h"
#include "sandbox/proc_files.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox {
namespace {

// The supervisor is not told when the command closes a socket that it never used, so the oldest are
// dropped.
constexpr size_t kMaxCopies = 256;
constexpr size_t kMaxRemembered = 16384;

sys::Fd new_socket(int family, int type) {
  sys::Fd socket = sys::own(::socket(family, type | SOCK_CLOEXEC, 0), "make a socket");
  // Only CAP_NET_RAW undoes this, so no packet leaves the machine or comes from another.
  if (family != AF_UNIX)
    sys::check(::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3), "tie a socket");
  return socket;
}

/// The inode number of the socket in the first argument; 0 if it is none.
uint64_t socket_of(const Notification& call) {
  constexpr std::string_view kStart = "socket:[";
  const auto descriptor = static_cast<int>(call.argument(0));
  const std::string name = descriptor < 0 ? "" : call.path_of(descriptor);
  return name.starts_with(kStart) ? std::strtoull(name.c_str() + kStart.size(), nullptr, 10) : 0;
}

RawAddress address_of(const Notification& call) {
  RawAddress address{.size = static_cast<socklen_t>(call.argument(2))};
  if (address.size > sizeof address.storage) throw sys::Error("too long", {}, EINVAL);
  if (!call.read(call.argument(1), &address.storage, address.size))
    throw sys::Error("unreadable", {}, EFAULT);
  return address;
}

/// The open(2) flags of the descriptor in the first argument.
int flags_of(const Notification& call) {
  const std::string name = sys::format("fdinfo/{}", static_cast<int>(call.argument(0)));
  return static_cast<int>(number_after(read_proc_file(call.pid(), name), "flags:", 8));
}

/// What `path` leads to for the caller.
sys::Fd find_file(const Notification& call, std::string path) {
  for (const std::string_view self : {"/proc/self/", "/proc/thread-self/"}) {
    if (path.starts_with(self)) path.replace(0, self.size(), sys::format("/proc/{}/", call.pid()));
  }
  if (!path.starts_with('/')) path = sys::format("/proc/{}/cwd/{}", call.pid(), path);
  return sys::Fd(::open(path.c_str(), O_PATH | O_CLOEXEC));
}

}  // namespace

bool SocketEmulator::decide(const Notification& call, int listener) {
  const Reply reply(listener, call.id());
  try {
    switch (call.number()) {
      case SYS_socket:
        make(call, reply);
        break;
      case SYS_bind:
        bind(call, reply);
        break;
      case SYS_listen:
        listen(call, reply);
        break;
      case SYS_connect:
        connect(call, reply);
        break;
      case SYS_ioctl:
        emulate_tiocgptpeer(call, reply);
        break;
      default:
        return false;
    }
  } catch (const sys::Error& error) {
    reply.finish(error.code() != 0 ? error.code() : EACCES);
  } catch (const std::exception&) {
    reply.finish(EACCES);
  }
  return true;
}

void SocketEmulator::make(const Notification& call, const Reply& reply) {
  const auto family = static_cast<int>(call.argument(0));
  const auto flags = static_cast<int>(call.argument(1));
  const auto protocol = static_cast<int>(call.argument(2));
  const int type = flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
  // A datagram carries its own address, where no filter can read it.
  if (family == AF_UNIX ? type != SOCK_STREAM && type != SOCK_SEQPACKET : type != SOCK_STREAM)
    return reply.finish(EACCES);
  if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
    return reply.finish(EAFNOSUPPORT);
  if (protocol != 0 && protocol != (family == AF_UNIX ? PF_UNIX : IPPROTO_TCP))
    return reply.finish(EPROTONOSUPPORT);

  sys::Fd socket = new_socket(family, flags);
  reply.finish_with(socket.get(), (flags & SOCK_CLOEXEC) != 0);
  made_.push_back(sys::stat_of(socket.get()).st_ino);
  unused_[made_.back()] = {family, type, std::move(socket)};
  make_room();
}

void SocketEmulator::make_room() {
  if (made_.size() > kMaxCopies) {
    const auto old = unused_.find(made_[made_.size() - kMaxCopies - 1]);
    if (old != unused_.end()) old->second.copy.reset();
  }
  if (made_.size() > kMaxRemembered) {
    unused_.erase(made_.front());
    made_.pop_front();
  }
}

void SocketEmulator::bind(const Notification& call, const Reply& reply) {
  const auto found = unused_.find(socket_of(call));
  // Landlock judges where a socket's file may be made.
  if (found == unused_.end() || found->second.family == AF_UNIX) return reply.continue_call();
  const RawAddress address = address_of(call);
  const auto wanted = address.tcp();
  if (!wanted) return reply.finish(EINVAL);
  // This port leads to a granted server outside the jail. The supervisor would mistake the
  // command's listener for that server, and send it secrets.
  if (wanted->port != 0 && virtual_listeners_.has(TcpAddress::loopback(true, wanted->port)))
    return reply.finish(EADDRINUSE);
  sys::Fd& copy = found->second.copy;
  if (!copy) return reply.finish(EINVAL);
  sys::check(::bind(copy.get(), address.get(), address.size), "bind");
  copy.reset();  // The port has to be free once the command closes the socket.
  reply.finish(0);
}

/// This only records the listener. The call is safe to continue with any socket, since all are
/// bound to the loopback device.
void SocketEmulator::listen(const Notification& call, const Reply& reply) {
  if (auto entry = unused_.extract(socket_of(call))) {
    const Unused& socket = entry.mapped();
    const std::string name = socket.copy ? RawAddress::of_socket(socket.copy.get()).name() : "";
    if (socket.family != AF_UNIX) {
      servers_.add_tcp(entry.key());
    } else if (name.starts_with('\0')) {
      servers_.add_abstract(socket.copy.get(), name, socket.type);
    } else if (sys::Fd file = name.empty() ? sys::Fd() : find_file(call, name)) {
      servers_.add_file(std::move(file), socket.type);
    }
  }
  reply.continue_call();
}

void SocketEmulator::connect(const Notification& call, const Reply& reply) {
  const uint64_t inode = socket_of(call);
  const auto found = unused_.find(inode);
  if (found == unused_.end()) return reply.finish(inode == 0 ? ENOTSOCK : EISCONN);
  auto& [family, type, copy] = found->second;
  const RawAddress address = address_of(call);

  // If the duplicate is gone, a new socket replaces the command's, whose socket options are lost.
  const int flags = copy ? 0 : flags_of(call);
  sys::Fd fresh = copy ? sys::Fd() : new_socket(family, type | (flags & SOCK_NONBLOCK));
  const int socket = copy ? copy.get() : fresh.get();
  const int error = family == AF_UNIX ? connect_unix(socket, type, address, call)
                                      : connect_tcp(socket, family, address);
  if (error == 0 || error == EINPROGRESS) {
    const auto at = static_cast<int>(call.argument(0));
    if (fresh) sys::check(reply.give(socket, (flags & O_CLOEXEC) != 0, at), "replace a socket");
    fresh.reset();
    unused_.erase(found);
  }
  reply.finish(error);
}

int SocketEmulator::connect_tcp(int socket, int family, const RawAddress& address) {
  auto wanted = address.tcp();
  if (!wanted) return EINVAL;
  if (address.family() != family) return EAFNOSUPPORT;
  if (wanted->is_any()) wanted = TcpAddress::loopback(wanted->is_v4(), wanted->port);
  if (virtual_listeners_.has(*wanted)) {
    virtual_listeners_.enter(*wanted, tcp_pair_.join(socket, family));
    return 0;
  }
  const auto owner =
      wanted->is_loopback() ? servers_.owner_of(*wanted) : ListenerOwner::Owner::host;
  if (owner == ListenerOwner::Owner::command)
    return connect_at_once(socket, RawAddress::of(*wanted, family));
  if (owner == ListenerOwner::Owner::host) virtual_listeners_.refused(*wanted);
  // As a network namespace would answer.
  return wanted->is_loopback() ? ECONNREFUSED : ENETUNREACH;
}

int SocketEmulator::connect_unix(int socket, int type, const RawAddress& address,
                                 const Notification& call) const {
  const std::string name = address.name();
  if (name.empty()) return EINVAL;
  const bool is_abstract = name.front() == '\0';
  const sys::Fd file = is_abstract ? sys::Fd() : find_file(call, name);
  if (!is_abstract && !file) return errno;
  // A blocking connect waits while the server's backlog is full. Here that wait delays every other
  // call, so it is bounded.
  constexpr int kMaxMilliseconds = 2000;
  for (int waited = 0;; ++waited) {
    // ECONNREFUSED makes programs remove a stale socket file that an earlier run has left.
    if (is_abstract ? !servers_.has_abstract(name, type) : !servers_.has_file(file.get()))
      return ECONNREFUSED;
    const int error =
        connect_at_once(socket, is_abstract ? address : RawAddress::of_file(file.get()));
    const bool waits = (::fcntl(socket, F_GETFL) & O_NONBLOCK) == 0;
    if (error != EAGAIN || !waits || waited == kMaxMilliseconds) return error;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace jail::sandbox
