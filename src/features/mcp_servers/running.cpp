#include "features/mcp_servers/running.h"

#include <fcntl.h>

#include "features/audit/service_log.h"
#include "features/mcp_servers/hosts.h"
#include "features/mcp_servers/secret_mask.h"
#include "features/mcp_servers/settings.h"
#include "features/services/service_log.h"
#include "supervisor/session/session.h"
#include "sys/exit_code.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/pty_master.h"

namespace jail::mcp_servers {
namespace {

constexpr size_t kMaxClients = 128;
/// An agent may start a server once for each of its subagents.
constexpr size_t kMaxInstances = 16;
constexpr std::chrono::seconds kTimeToAsk{30};
/// How long a server's supervisor has to exit once it is told to stop. After that it is killed.
constexpr std::chrono::seconds kTimeToEnd{30};

std::string log_name(const Server& server) { return "mcp-" + server.name; }

/// Empty at the end of the stream.
sys::Task<std::string> read_some(sys::Watch& watch, int fd) {
  std::string bytes(65536, '\0');
  for (;;) {
    co_await sys::Ready(watch, &sys::Watch::when_readable);
    const ssize_t size = sys::retry([&] { return ::read(fd, bytes.data(), bytes.size()); });
    if (size >= 0 || errno != EAGAIN) co_return bytes.substr(0, std::max<ssize_t>(size, 0));
  }
}

sys::Task<> relay_output(sys::Loop& loop, sys::Fd from, sys::Fd to, SecretMask mask) {
  // A coroutine keeps its parameters until it is destroyed, and these have to close at its end.
  const sys::Fd source = std::move(from);
  const sys::Fd sink = std::move(to);
  ::fcntl(sink.get(), F_SETFL, O_NONBLOCK);
  sys::Watch readable(loop, source.get());
  sys::Watch writable(loop, sink.get());
  for (bool is_last = false; !is_last;) {
    const std::string bytes = co_await read_some(readable, source.get());
    is_last = bytes.empty();
    for (std::string rest = mask.pass(bytes); !rest.empty();) {
      if (!terminal::write_some(sink.get(), rest)) co_return;
      if (!rest.empty()) co_await sys::Ready(writable, &sys::Watch::when_writable);
    }
  }
}

sys::Task<> log_errors(sys::Loop& loop, sys::Fd from, services::ServiceLog& log, SecretMask mask) {
  sys::Watch readable(loop, from.get());
  for (bool is_last = false; !is_last;) {
    const std::string bytes = co_await read_some(readable, from.get());
    is_last = bytes.empty();
    log.append(mask.pass(bytes));
  }
}

}  // namespace

struct RunningServers::State {
  State(const supervisor::RunContext& context, const Server& entry)
      : server(entry), hosts(context, entry, [this](const std::string& granted) {
          for (const auto* jail : jails) jail->channel.send(services::ServiceGrant{granted});
        }) {}

  const Server& server;
  ServerHosts hosts;
  std::optional<services::ServiceLog> log;  ///< Made when the server first starts.
  std::list<services::SideJail*> jails;
  int failure = 0;  ///< The last exit code, unless the server was stopped.
};

/// One jail of a server's, and the messages of its supervisor.
class RunningServers::Instance {
 public:
  Instance(const supervisor::RunContext& context, State& state, services::ServiceRun run,
           int output, int errors)
      : context_(context),
        state_(state),
        jail_(*context.current_plan, std::move(run), {}, output, errors) {
    state.jails.push_back(&jail_);
  }
  ~Instance() { state_.jails.remove(&jail_); }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// Gives the exit code. The server is stopped when `client` is gone.
  sys::Task<int> await_end(Client& client) {
    sys::TaskGroup tasks;
    tasks.spawn(stop_with(client));
    services::QuestionTaker questions(
        context_, "MCP server " + state_.server.name,
        [this](services::RuleAnswer reply) { jail_.channel.send(reply); });
    sys::Watch watch(context_.loop, jail_.channel.fd());
    for (;;) {
      co_await sys::Ready(watch, &sys::Watch::when_readable);
      if (!jail_.channel.has_input()) continue;
      const auto message = jail_.channel.receive();
      if (!message) break;
      questions.take(*message);
      if (const auto* started = std::get_if<services::ServiceStarted>(&*message))
        record(started->session);
      if (const auto* refused = std::get_if<services::ServiceRefusals>(&*message))
        state_.hosts.note(refused->list);
      if (const auto* asks = std::get_if<services::ServiceAsks>(&*message))
        tasks.spawn(answer(asks->target));
    }
    const int code = supervisor::Outcome{.status = jail_.supervisor->wait()}.exit_code();
    if (!is_stopped_) state_.failure = code;
    co_return code;
  }

 private:
  void record(const std::string& session) const {
    sys::Strings words;
    const SecretMask mask(state_.server.secrets);
    for (const auto& word : state_.server.command) words.push_back(mask.apply(word));
    services::record_start(context_, log_name(state_.server), words, session);
  }

  sys::Task<> stop_with(Client& client) {
    try {
      co_await client.receive();
    } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): any message ends it.
    }
    is_stopped_ = true;
    jail_.channel.send(sandbox::order::Stop{sandbox::kGrace});
  }

  sys::Task<> answer(std::string target) {
    services::ServiceAnswer reply{target, false};
    if (const auto endpoint = policy::parse_authority(target)) {
      auto admitting = state_.hosts.admit(*endpoint);
      reply.admitted = co_await admitting;
    }
    jail_.channel.send(std::move(reply));
  }

  const supervisor::RunContext& context_;
  State& state_;
  services::SideJail jail_;
  bool is_stopped_ = false;
};

RunningServers::RunningServers(const supervisor::RunContext& context)
    : context_(context),
      listener_(context.loop, context.listen(sys::name_of(stand_in::kSocket), SOCK_SEQPACKET),
                [this](sys::Fd client) {
                  if (clients_.size() < kMaxClients) clients_.spawn(serve(std::move(client)));
                }) {
  for (const Server& server : context.plan.found<Servers>()) servers_.emplace_back(context, server);
}

RunningServers::~RunningServers() = default;

RunningServers::State& RunningServers::named(const std::string& name) {
  sys::Strings names;
  for (State& state : servers_) {
    if (state.server.name == name) return state;
    names.push_back(state.server.name);
  }
  throw sys::Error(
      sys::format("no MCP server called {} has a jail of its own", sys::printable(name)),
      "these have: " + sys::join(names, ", "));
}

void RunningServers::allow(const std::string& server, const std::string& hosts) {
  named(plain_name(server)).hosts.grant(hosts, "allow");
}

sys::Task<> RunningServers::serve(sys::Fd connection) {
  Client client(context_.loop, std::move(connection), stand_in::kMaxRequestSize);
  auto reading = client.receive();
  co_await sys::run_for(context_.loop, kTimeToAsk, reading);
  if (!reading.done() || reading.failed()) co_return;
  const std::optional<stand_in::Request> request = co_await reading;
  if (!request) co_return;
  stand_in::Reply last;
  try {
    auto running = run(named(request->name), client);
    const int code = co_await running;
    last = stand_in::Ended{code};
  } catch (const sys::Error& error) {
    last = error;
  }
  co_await client.send(last);
}

sys::Task<int> RunningServers::run(State& state, Client& client) {
  const Server& server = state.server;
  if (state.jails.size() >= kMaxInstances)
    throw sys::Error(
        sys::format("the MCP server {} is already running {} times, which is the limit",
                    server.name, kMaxInstances));
  if (!state.log) {
    const supervisor::Session& session = *context_.session;
    state.log.emplace(context_.loop,
                      session.is_listed()
                          ? session.listing().create(audit::kServiceSuffix + log_name(server))
                          : sys::Fd(),
                      context_.plan.spec.host_ids);
  }
  const SecretMask mask(server.secrets);
  sys::Pipe input = sys::make_pipe();
  sys::Pipe output = sys::make_pipe();
  sys::Pipe masked = sys::make_pipe();
  sys::Pipe errors = sys::make_pipe();
  std::optional<Instance> instance;
  try {
    services::ServiceRun terms = run_of(*context_.current_plan, server, state.hosts.allowed());
    terms.input = std::move(input.read);
    terms.asks = {"the MCP server " + server.name, allow_command(server)};
    instance.emplace(context_, state, std::move(terms), output.write.get(), errors.write.get());
  } catch (const sys::Error& error) {
    state.failure = kCannotStart;
    state.log->note(mask.apply(error.what()));
    throw sys::Error(mask.apply(error.what()));
  }
  output.write.reset();
  errors.write.reset();
  stand_in::Reply started = stand_in::Started{std::move(input.write), std::move(masked.read)};
  co_await client.send(started);
  started = stand_in::Ended{};  // Closes this process's ends.

  auto relaying =
      relay_output(context_.loop, std::move(output.read), std::move(masked.write), mask);
  auto logging = log_errors(context_.loop, std::move(errors.read), *state.log, mask);
  relaying.start();
  logging.start();
  const int code = co_await instance->await_end(client);
  instance.reset();
  co_await relaying;
  co_await logging;
  co_return code;
}

void RunningServers::set_paused(bool paused) {
  for (const State& state : servers_) {
    for (const auto* jail : state.jails) jail->channel.send(sandbox::order::Freeze{paused});
  }
}

void RunningServers::finish(supervisor::Outcome& outcome) {
  for (const State& state : servers_) {
    for (const auto* jail : state.jails) jail->channel.send(sandbox::order::Stop{sandbox::kGrace});
  }
  for (State& state : servers_) {
    for (const auto* jail : state.jails) {
      try {
        while (const auto message = jail->channel.receive(kTimeToEnd)) {
          if (const auto* refused = std::get_if<services::ServiceRefusals>(&*message))
            state.hosts.note(refused->list);
        }
      } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): it is killed later.
      }
    }
    state.hosts.report(outcome);
    if (state.failure == 0 || context_.plan.is_quiet()) continue;
    terminal::print_notice(
        terminal::Tone::notice,
        sys::format("the MCP server {} ended with status {}", state.server.name, state.failure),
        {"see: jail log --service " + log_name(state.server)});
  }
}

}  // namespace jail::mcp_servers
