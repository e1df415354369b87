#include "features/ssh/agent.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "features/ssh/public_key.h"

namespace jail::ssh {
namespace {

constexpr size_t kMaxRequestSize = size_t{64} * 1024;  // A 16384-bit RSA certificate takes 7 KiB.
constexpr size_t kMaxAnswerSize = size_t{256} * 1024;  // OpenSSH's own limit.
constexpr size_t kMaxConnections = 128;
constexpr size_t kMaxAgentRefusals = 8;

sys::Task<std::string> read_message(net::Stream& peer, size_t longest) {
  const std::string header = co_await peer.take(kLength);
  const size_t size = net::ByteReader(header).number(kLength);
  if (size == 0 || size > longest) throw sys::Error("a message of an impossible length");
  co_return co_await peer.take(size);
}

sys::Task<> write_message(net::Stream& peer, std::string_view message) {
  const std::string framed = net::counted(message, kLength);
  const bool taken = co_await peer.write(framed);
  if (!taken) throw sys::Error("the connection ended early");
}

}  // namespace

sys::Fd connect_to_agent(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (path.size() >= sizeof address.sun_path) sys::throw_errno("reach the ssh agent at", path);
  path.copy(address.sun_path, path.size());
  sys::Fd socket = net::host_socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sys::check(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
             "reach the ssh agent at", path);
  return socket;
}

Agent::Agent(sys::Loop& loop, sys::Fd listener, std::string host_agent, Rules rules)
    : loop_(loop),
      host_agent_(std::move(host_agent)),
      rules_(std::move(rules)),
      listener_(loop, std::move(listener), [this](sys::Fd connection) {
        if (connections_.size() >= kMaxConnections)
          return note({.refused = "more than 128 connections at once"});
        connections_.spawn(serve(std::move(connection)));
      }) {}

sys::Task<> Agent::serve(sys::Fd connection) {
  net::Socket client(loop_, std::move(connection));
  Filter filter(rules_);
  net::SocketPtr host;  // One for each client, as a binding lasts for a connection.
  for (;;) {
    const std::string request = co_await read_message(client, kMaxRequestSize);
    Ruling ruling = filter.judge(request);
    note(ruling);
    if (!ruling.answer) ruling.answer = co_await ask_host(host, request);
    co_await write_message(client, *ruling.answer);
  }
}

sys::Task<std::string> Agent::ask_host(net::SocketPtr& host, const std::string& request) {
  try {
    if (!host) host = std::make_unique<net::Socket>(loop_, connect_to_agent(host_agent_));
    co_await write_message(*host, request);
    co_return co_await read_message(*host, kMaxAnswerSize);
  } catch (const sys::Error& error) {
    note({.refused = "a request that the host's agent did not answer", .fix = error.what()});
    throw;
  }
}

void Agent::note(const Ruling& ruling) {
  const auto same = [&](const Ruling& earlier) { return earlier.refused == ruling.refused; };
  if (ruling.refused.empty() || refusals_.size() >= kMaxAgentRefusals) return;
  if (std::none_of(refusals_.begin(), refusals_.end(), same)) refusals_.push_back(ruling);
}

}  // namespace jail::ssh
