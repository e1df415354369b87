#include "features/services/service_jail.h"

#include <cstdlib>

#include "features/services/services.h"
#include "net/context.h"
#include "net/dial.h"
#include "supervisor/notices.h"
#include "supervisor/run.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::services {
namespace {

/// Forwards connections from the command's jail to the service's port, and passes the session's
/// Freeze and Stop orders on to the service's jail.
class PortForwarder : public supervisor::RunningFeature {
 public:
  PortForwarder(const supervisor::RunContext& context, const ServiceChannel::Peer& session,
                sys::Fd listener, uint16_t port)
      : context_(context),
        session_(session),
        watch_(context.loop, session.fd()),
        inside_(std::bind_front(&sandbox::Jail::socket, &context.jail)),
        port_(port) {
    session.send(ServiceStarted{context.plan.session});
    listen();
    if (!listener) return;
    listener_.emplace(context.loop, std::move(listener), [this](sys::Fd client) {
      constexpr size_t kMaxConnections = 1024;
      if (tasks_.size() < kMaxConnections) tasks_.spawn(forward_connection(std::move(client)));
    });
    tasks_.spawn(announce());
  }

  void finish(supervisor::Outcome& outcome) override {
    supervisor::report_refusals(context_.plan, outcome.refusals);
  }

 private:
  void listen() {
    while (session_.has_input()) {
      const auto message = session_.receive();
      if (!message) return context_.loop.stop();
      if (const auto* freeze = std::get_if<sandbox::order::Freeze>(&*message))
        context_.jail.control().send(*freeze);
      if (const auto* stop = std::get_if<sandbox::order::Stop>(&*message))
        context_.jail.control().send(*stop);
    }
    watch_.when_readable([this] { listen(); });
  }

  sys::Task<> announce() {
    co_await await_port(context_, port_);
    session_.send(ServiceListens{});
  }

  sys::Task<> forward_connection(sys::Fd connection) {
    net::Socket client(context_.loop, std::move(connection));
    const net::SocketPtr server = co_await net::dial_loopback(context_.loop, inside_, port_);
    co_await relay_.join(client, *server);
  }

  const supervisor::RunContext& context_;
  const ServiceChannel::Peer& session_;
  sys::Watch watch_;
  net::SocketSource inside_;
  uint16_t port_;
  net::Relay relay_;
  sys::TaskGroup tasks_;
  std::optional<net::Listener> listener_;
};

}  // namespace

void serve_service(const sandbox::Inheritance& inherited) {
  const ServiceChannel::Peer session(ipc::duplicate(STDIN_FILENO));
  sandbox::replace_with_null(STDIN_FILENO);
  std::optional<ServiceRun> run = session.expect<ServiceRun>();
  if (!run) throw sys::Error("the session has ended");
  if (const std::string& project = run->request.project; !project.empty())
    sys::check(::chdir(project.c_str()), "enter", project);
  for (const auto& [name, value] : run->variables) ::setenv(name.c_str(), value.c_str(), 1);
  supervisor::RunOptions options;
  options.contribution.withheld_variables = run->withheld_variables;
  options.start = [&](const supervisor::RunContext& context) {
    return std::make_unique<PortForwarder>(context, session, std::move(run->listener), run->port);
  };
  supervisor::exit_like(supervisor::run(std::move(run->request), inherited, options));
}

}  // namespace jail::services
