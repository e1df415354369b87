#include "features/ssh/agent_proxy.h"

#include "features/ssh/agent_protocol.h"
#include "features/ssh/public_key.h"

namespace jail::ssh {
namespace {

constexpr size_t kMaxRequestSize = size_t{64} * 1024;  // A 16384-bit RSA certificate takes 7 KiB.
constexpr size_t kMaxAnswerSize = size_t{256} * 1024;  // OpenSSH's own limit.
constexpr size_t kMaxAgentClients = 128;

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

class AgentProxy final : public proxy::Extension {
 public:
  using ConnectionId = net::protocol::ConnectionId;

  AgentProxy(sys::Loop& loop, proxy::ServiceLink supervisor, Rules rules)
      : loop_(loop), supervisor_(std::move(supervisor)), rules_(std::move(rules)) {}

  sys::Task<> serve(net::Socket& client, ConnectionId connection) override {
    if (clients_ >= kMaxAgentClients) {
      co_await report(connection, "more than 128 connections at once", "");
      co_return;
    }
    ++clients_;
    const std::shared_ptr<void> counted(nullptr, [this](void*) { --clients_; });
    Filter filter(rules_);
    net::SocketPtr host;  // One for each client, as a binding lasts for a connection.
    for (;;) {
      const std::string request = co_await read_message(client, kMaxRequestSize);
      Ruling ruling = filter.judge(request);
      if (!ruling.refused.empty()) co_await report(connection, ruling.refused, ruling.fix);
      if (!ruling.answer) ruling.answer = co_await ask_host(connection, host, request);
      co_await write_message(client, *ruling.answer);
    }
  }

 private:
  sys::Task<std::string> ask_host(ConnectionId connection, net::SocketPtr& host,
                                  const std::string& request) {
    std::string problem;
    try {
      if (!host) {
        const AgentQuestion question = ConnectToAgent{};
        net::protocol::FeatureAnswer answer = co_await supervisor_.ask(connection, question);
        if (!answer.descriptor) throw sys::Error(sys::describe_errno(EMFILE));
        host = std::make_unique<net::Socket>(loop_, std::move(answer.descriptor));
      }
      co_await write_message(*host, request);
      co_return co_await read_message(*host, kMaxAnswerSize);
    } catch (const sys::Error& error) {
      problem = error.what();
    }
    co_await report(connection, "a request that your ssh agent did not answer", problem);
    throw sys::Error(problem);
  }

  sys::Task<net::protocol::FeatureAnswer> report(ConnectionId connection, std::string_view what,
                                                 std::string_view fix) {
    return supervisor_.ask(connection,
                           AgentQuestion(AgentRefusal{std::string(what), std::string(fix)}));
  }

  sys::Loop& loop_;
  proxy::ServiceLink supervisor_;
  Rules rules_;
  size_t clients_ = 0;
};

std::unique_ptr<proxy::Extension> start_agent_proxy(sys::Loop& loop, proxy::ServiceLink supervisor,
                                                    std::string settings) {
  return std::make_unique<AgentProxy>(loop, std::move(supervisor),
                                      ipc::decode<Rules>({std::move(settings)}));
}

}  // namespace

const proxy::ExtensionHook kAgentProxy{kExtensionName, start_agent_proxy};

}  // namespace jail::ssh
