#include "supervisor/session/client.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "sandbox/proc_files.h"
#include "supervisor/session/call.h"
#include "sys/format.h"

namespace jail::supervisor {
namespace {

constexpr std::chrono::milliseconds kFirstLook{100};

}  // namespace

Client::Client(const Registry& registry, const Record& record)
    : label_(record.label()), socket_(net::host_socket(AF_UNIX, SOCK_STREAM, 0)) {
  if (record.state == Record::State::dead) {
    if (sys::contains(record.options, "remote.on")) {
      throw sys::Error(
          sys::format("session {} is on another machine, and not connected", label_),
          sys::format("jail reconnect {0}    if that machine is gone: jail reconnect --abandon {0}",
                      label_),
          kEnded);
    }
    throw sys::Error(sys::format("session {} is dead: its supervisor was killed", label_),
                     "start it again; jail clean removes its record", kEnded);
  }
  if (record.state == Record::State::ended) throw_ended();
  // A supervisor that reads nothing would block a long request, and once its backlog is full,
  // connect(2) too.
  const timeval timeout{kDefaultTimeout.count(), 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  if (reach_socket(socket_.get(), registry.folder(), record.id + kSocketSuffix, false)) return;
  if (errno == ECONNREFUSED || errno == ENOENT) throw_ended();
  sys::throw_errno("reach session", label_);
}

void Client::throw_ended() const {
  throw sys::Error(
      sys::format("session {} has ended", label_),
      sys::format("its status: jail wait {0}    its last screen: jail capture {0}", label_),
      kEnded);
}

pid_t Client::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size);
  return credentials.pid;
}

bool Client::is_suspended() const { return sandbox::is_stopped(peer()); }

void Client::refuse_if_suspended() const {
  if (!is_suspended()) return;
  throw sys::Error(sys::format("session {} is suspended", label_),
                   "continue it in its shell, with fg or bg", kSuspended);
}

void Client::signal(int number) const {
  const sys::Fd process(static_cast<int>(::syscall(SYS_pidfd_open, peer(), 0)));
  // If the connection is still open, the supervisor was alive at pidfd_open, so its pid was not
  // reused.
  pollfd hang_up{socket_.get(), 0, 0};
  if (process && ::poll(&hang_up, 1, 0) == 0)
    ::syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0);
}

void Client::send(const Json& request) {
  const std::string line = request.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  // A failure is reported when the answer is read.
  sys::retry([&] { return ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL); });
}

void Client::notify(const char* method, const Json& params) {
  send({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}});
}

void Client::read_some() {
  std::array<char, 16384> bytes;
  iovec buffer{bytes.data(), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &buffer, 1, control.data(), control.size()};
  const ssize_t size =
      sys::retry([&] { return ::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC); });
  if (size <= 0) throw_ended();
  input_.append(bytes.data(), size);
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    descriptor_.reset(fd);
  }
}

std::string Client::read_line(std::optional<std::chrono::milliseconds> timeout) {
  using std::chrono::milliseconds;
  milliseconds waited{0};
  while (input_.find('\n') == std::string::npos) {
    // After a short wait, check once whether the supervisor was just suspended, and report that. If
    // it is suspended later, keep waiting for it to be continued.
    const bool first = waited < kFirstLook;
    const milliseconds step = first ? kFirstLook : milliseconds(timeout ? 1000 : -1);
    pollfd readable{socket_.get(), POLLIN, 0};
    if (sys::retry([&] { return ::poll(&readable, 1, static_cast<int>(step.count())); }) != 0) {
      read_some();
      continue;
    }
    waited += step;
    if (first) refuse_if_suspended();
    if (timeout && waited >= *timeout) {
      throw sys::Error(
          sys::format("session {} does not answer", label_),
          "it may still carry out the request if it recovers; to end it: jail stop " + label_,
          kTimedOut);
    }
  }
  std::string line = input_.substr(0, input_.find('\n'));
  input_.erase(0, line.size() + 1);
  return line;
}

Json Client::call(const char* method, const Json& params,
                  std::optional<std::chrono::milliseconds> timeout) {
  refuse_if_suspended();  // Once continued, it would carry out a request that has been given up.
  send({{"jsonrpc", "2.0"},
        {"id", 1},
        {"method", method},
        {"params", params.is_null() ? Json::object() : params}});
  Json answer = Json::parse(read_line(timeout));
  if (answer.contains("result")) return std::move(answer["result"]);
  Json& error = answer["error"];
  const int code = error["code"] == RpcError::timed_out ? kTimedOut
                   : error["code"] == RpcError::ended   ? kEnded
                                                        : 0;
  throw sys::Error(error["message"], error.contains("data") ? error["data"].value("fix", "") : "",
                   code);
}

}  // namespace jail::supervisor
