#include "features/editors/ide_bridge.h"

#include "features/editors/ide_files.h"
#include "features/editors/ide_lock.h"
#include "features/editors/settings.h"
#include "ipc/task_channel.h"
#include "net/dial.h"
#include "net/listener.h"
#include "supervisor/child_process.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/hash.h"

namespace jail::editors {
namespace {

constexpr size_t kMaxIdeConnections = 8;

class IdeBridge : public supervisor::RunningFeature {
 public:
  IdeBridge(const supervisor::RunContext& context, sys::Fd socket)
      : context_(context),
        files_(context),
        listener_(context.loop, std::move(socket), [this](sys::Fd fd) {
          if (clients_.size() < kMaxIdeConnections) clients_.spawn(serve(std::move(fd)));
        }) {}

 private:
  std::string handshake() const {
    const Ide& ide = context_.plan.found<Ide>();
    const std::string& header = context_.plan.settings<Editor>().ide_header.value;
    return sys::format(
        "GET / HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: mcp\r\nSec-WebSocket-Key: "
        "{}\r\n{}\r\n",
        ide.port, sys::to_base64(sys::random_hex(8)),
        header.empty() ? "" : sys::format("{}: {}\r\n", header, ide.token));
  }

  sys::Task<> serve(sys::Fd agent) {
    const net::Address loopback = net::Address::loopback4();
    const net::SocketSource outside = net::host_socket;
    const std::span<const net::Address> addresses(&loopback, 1);
    RelayIde sockets;
    sockets.agent = std::move(agent);
    sockets.editor =
        co_await net::dial(context_.loop, outside, addresses, context_.plan.found<Ide>().port);
    sys::write_all(sockets.editor.get(), handshake(), "the IDE");

    auto ends = RelayChannel::pair();
    const supervisor::ChildProcess relay(relay_on(ends.second.fd()));
    ends.second = {};
    ends.first.send(std::move(sockets));
    ipc::TaskChannel<RelayOrder, RelayReport> channel(context_.loop, ends.first.release(),
                                                      kMaxRelayReportSize);
    for (;;) {
      const std::optional<RelayReport> report = co_await channel.receive();
      if (!report) co_return;
      if (const auto* question = std::get_if<PathQuestion>(&*report)) {
        const RelayOrder answer = PathAnswer{files_.answer(*question)};
        co_await channel.send(answer);
      } else if (const auto* started = std::get_if<RelayStarted>(&*report);
                 started != nullptr && !started->error.empty()) {
        context_.print_notice("cannot start the relay to the IDE: " + started->error);
        co_return;
      }
    }
  }

  static sys::Spawn relay_on(int channel) {
    return {.argv = {"jail", kRelaySubcommand}, .streams = {channel, -1, -1}};
  }

  const supervisor::RunContext& context_;
  IdeFiles files_;
  sys::TaskGroup clients_;
  net::Listener listener_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_ide_bridge(
    const supervisor::RunContext& context) {
  const uint16_t port = context.plan.found<Ide>().port;
  if (port == 0) return nullptr;
  try {
    return std::make_unique<IdeBridge>(
        context, net::listen_on(std::bind_front(&sandbox::Jail::socket, &context.jail),
                                net::Address::loopback4(), port));
  } catch (const sys::Error& error) {
    if (error.code() != EADDRINUSE) throw;
    context.print_notice(
        sys::format("the IDE is left out, as its port, {}, is in use inside", port));
    return nullptr;
  }
}

}  // namespace jail::editors
