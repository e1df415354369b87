#include "features/services/service_jail.h"

#include <fcntl.h>

#include "features/services/services.h"
#include "net/context.h"
#include "net/dial.h"
#include "sandbox/enter.h"
#include "supervisor/notices.h"
#include "supervisor/run.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::services {
namespace {

using Type = sandbox::Message::Type;

sys::Strings receive_list(const sandbox::Channel& session) {
  return sandbox::unpack(session.expect(Type::exec_request).fd.get());
}

/// Lets the command's jail in at the service's port, and does as the session says.
class PortForwarder : public supervisor::RunningFeature {
 public:
  PortForwarder(const supervisor::RunContext& context, const sandbox::Channel& session,
                sys::Fd listener, uint16_t port)
      : context_(context),
        session_(session),
        watch_(context.loop, session.fd()),
        inside_(std::bind_front(&sandbox::Jail::socket, &context.jail)),
        port_(port) {
    session.send(Type::exec_request, 0, context.plan.session);
    listen();
    if (!listener) return;
    listener_.emplace(context.loop, std::move(listener), [this](sys::Fd client) {
      constexpr size_t kMaxConnections = 1024;
      if (tasks_.size() < kMaxConnections) tasks_.spawn(let_in(std::move(client)));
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
      context_.jail.control().send(message->type, message->number);
    }
    watch_.when_readable([this] { listen(); });
  }

  sys::Task<> announce() {
    co_await await_port(context_, port_);
    session_.send(Type::ready);
  }

  sys::Task<> let_in(sys::Fd connection) {
    net::Socket client(context_.loop, std::move(connection));
    const net::SocketPtr server = co_await net::dial_loopback(context_.loop, inside_, port_);
    co_await relay_.join(client, *server);
  }

  const supervisor::RunContext& context_;
  const sandbox::Channel& session_;
  sys::Watch watch_;
  net::SocketSource inside_;
  uint16_t port_;
  net::Relay relay_;
  sys::TaskGroup tasks_;
  std::optional<net::Listener> listener_;
};

plan::Request receive_request(const sandbox::Channel& session) {
  const sys::Strings facts = receive_list(session);
  const auto& [name, profile, access, project] =
      std::tie(facts.at(0), facts.at(1), facts.at(2), facts.at(3));
  const std::string source = "service " + name;
  // The lasting home is the command's too.
  plan::Request request{.options = {policy::option_item("home.ephemeral", source, "true",
                                                        policy::Value::Type::boolean)},
                        .argv = receive_list(session),
                        .verbosity = plan::Verbosity::quiet,
                        .side_jail = true};
  if (!profile.empty()) request.profiles = {profile};
  if (!project.empty() && !access.empty()) {
    sys::check(::chdir(project.c_str()), "enter", project);
    request.project = project;
    request.options.push_back(policy::option_item("filesystem.project", source, access));
  }
  for (const auto& variable : receive_list(session))
    request.options.push_back(policy::option_item("env.pass", source, variable));
  for (const auto& variable : receive_list(session)) {
    const size_t equals = variable.find('=');
    request.options.push_back(policy::option_item("env.set", source, variable.substr(equals + 1)));
    request.options.back().value.key = variable.substr(0, equals);
  }
  for (const auto& line : receive_list(session)) {
    const std::string key = line.substr(0, line.find('='));
    const bool is_flag = key == line;
    request.options.push_back(
        policy::option_item(key, "the session", is_flag ? "true" : line.substr(key.size() + 1),
                            is_flag ? policy::Value::Type::boolean : policy::Value::Type::string));
  }
  request.writable_by_session = receive_list(session);
  return request;
}

}  // namespace

void serve_service(const sandbox::Inheritance& inherited) {
  const sandbox::Channel session(
      sys::own(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "take the channel"));
  sandbox::replace_with_null(STDIN_FILENO);
  plan::Request request = receive_request(session);
  supervisor::RunOptions options;
  options.contribution.withheld_variables = receive_list(session);
  sandbox::Message listener = session.expect(Type::descriptor);
  if (!listener.text.empty())
    request.options.push_back(policy::option_item("audit.syslog", "the session", listener.text));
  options.start = [&](const supervisor::RunContext& context) {
    return std::make_unique<PortForwarder>(context, session, std::move(listener.fd),
                                           static_cast<uint16_t>(listener.number));
  };
  supervisor::exit_like(supervisor::run(std::move(request), inherited, std::move(options)));
}

}  // namespace jail::services
