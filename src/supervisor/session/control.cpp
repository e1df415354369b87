#include "supervisor/session/control.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "feature_table.h"
#include "supervisor/session/call.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::supervisor {
namespace {

uint64_t network_of(int socket) {
  uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  ::getsockopt(socket, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size);
  return cookie;
}

void begin(const std::string& name, Call& call) {
  if (!call.params.is_object())
    throw RpcError(RpcError::wrong_parameters, "parameters are given by name");
  for (const Feature* feature : features()) {
    if (feature->methods == nullptr) continue;
    const std::span<const Method> table = feature->methods();
    const auto method = std::ranges::find(table, name, &Method::name);
    if (method == table.end()) continue;
    for (const auto& parameter : call.params.items()) {
      if (sys::contains(sys::split(method->parameters, ' '), parameter.key())) continue;
      throw RpcError(RpcError::wrong_parameters,
                     sys::format("{} has no parameter \"{}\"", name, parameter.key()));
    }
    return method->function(call);
  }
  throw RpcError(RpcError::no_such_method, sys::format("there is no method \"{}\"", name));
}

/// Sends the first byte of `line` with the descriptor, and removes it.
void send_descriptor(int socket, std::string& line, int fd) {
  iovec first{line.data(), 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  const cmsghdr rights{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control.data(), &rights, sizeof rights);
  std::memcpy(control.data() + CMSG_LEN(0), &fd, sizeof fd);
  const msghdr message{nullptr, 0, &first, 1, control.data(), control.size()};
  sys::check(::sendmsg(socket, &message, MSG_NOSIGNAL), "answer");
  line.erase(0, 1);
}

/// Empty at the end of the stream. Blank lines are passed over.
sys::Task<std::string> read_line(net::Socket& socket) {
  std::string& input = socket.input();
  for (bool open = true;;) {
    input.erase(0, input.find_first_not_of(" \r\n"));
    const size_t end = input.find('\n');
    if (end != std::string::npos || !open || input.size() > kMaxRpcLineSize) {
      std::string line = input.substr(0, end);
      input.erase(0, line.size() + 1);
      co_return line;
    }
    open = co_await socket.fill();
  }
}

/// False if the connection is to end.
sys::Task<bool> serve_request(Session& session, net::Socket& socket, std::string line) {
  Call call{session, socket};
  std::string name;
  std::string answer;
  try {
    RpcRequest request = RpcRequest::parse(line);
    name = std::move(request.method);
    call.id = std::move(request.id);
    call.params = std::move(request.params);
  } catch (const std::exception& error) {
    answer = error_line(nullptr, error);
  }
  if (!answer.empty()) {
    co_await net::say_last(session.context.loop, socket, answer);
    co_return false;
  }
  const Json id = call.id.value_or(nullptr);
  try {
    begin(name, call);
    if (call.rest) co_await *call.rest;
    answer = answer_line(id, call.result);
  } catch (const std::exception& error) {
    answer = error_line(id, error);
  }
  if (call.answered_later) co_return false;
  if (call.id) {
    if (call.descriptor) send_descriptor(socket.fd(), answer, call.descriptor.get());
    // A caller that has gone may have left more requests, which still count.
    co_await socket.write(answer);
  }
  if (!call.successor) co_return true;
  call.successor(sys::own(::fcntl(socket.fd(), F_DUPFD_CLOEXEC, 3), "keep the connection"),
                 std::move(socket.input()));
  co_return false;
}

/// How many pid namespaces the process has a pid in, or 0. A process that has a pid in this one's,
/// and is no deeper, shares it. /proc/PID/ns is closed if the process is not dumpable.
size_t pid_namespace_depth(const std::string& pid) try {
  for (const auto& line :
       sys::split(sys::read_file("/proc/" + pid + "/status").value_or(""), '\n')) {
    if (line.starts_with("NSpid:")) return sys::split(line, '\t').size() - 1;
  }
  return 0;
} catch (const sys::Error&) {
  return 0;
}

}  // namespace

bool is_owner(int listener, int client) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != ::geteuid())
    return false;
  // An accepted socket is in its peer's network namespace, and each jail has one of its own.
  if (const uint64_t own = network_of(listener); own != 0 && own == network_of(client)) return true;
  // A shell under a VPN may have its own network namespace too, but unlike a jail it shares this
  // process's pid namespace.
  const size_t depth = pid_namespace_depth(std::to_string(peer.pid));
  return depth != 0 && depth == pid_namespace_depth("self");
}

sys::Task<> serve_control(Session& session, sys::Fd client) {
  net::Socket socket(session.context.loop, std::move(client));
  for (bool going = true; going;) {
    std::string line = co_await read_line(socket);
    if (line.empty()) break;
    going = co_await serve_request(session, socket, std::move(line));
  }
}

}  // namespace jail::supervisor
