#include "features/services/service_jail.h"

#include <cstdlib>

#include "features/approvals/operations/grants.h"
#include "features/audit/log.h"
#include "features/services/services.h"
#include "host/exec.h"
#include "net/context.h"
#include "net/dial.h"
#include "net/failure.h"
#include "supervisor/notices.h"
#include "supervisor/run.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::services {
namespace {

/// Forwards connections from the command's jail to the service's port, and passes the session's
/// orders and grants on to the service's jail.
class SessionLink : public supervisor::RunningFeature {
 public:
  SessionLink(const supervisor::RunContext& context, const ServiceChannel::Peer& session,
              ServiceRun& run)
      : context_(context),
        session_(session),
        watch_(context.loop, session.fd()),
        inside_(std::bind_front(&sandbox::Jail::socket, &context.jail)),
        run_(run),
        rule_questions_(context, [&session](auto message) {
          std::visit([&](auto& one) { session.send(std::move(one)); }, message);
        }) {
    session.send(ServiceStarted{context.plan.session});
    if (!run.asks.name.empty())
      context.egress.ask_with([this](policy::Endpoint target) { return ask(std::move(target)); });
    listen();
    if (!run.listener) return;
    listener_.emplace(context.loop, std::move(run.listener), [this](sys::Fd client) {
      constexpr size_t kMaxConnections = 1024;
      if (tasks_.size() < kMaxConnections) tasks_.spawn(forward_connection(std::move(client)));
    });
    tasks_.spawn(announce());
  }

  ~SessionLink() override { context_.egress.ask_with(nullptr); }

  void finish(supervisor::Outcome& outcome) override {
    if (run_.asks.name.empty()) return supervisor::report_refusals(context_.plan, outcome.refusals);
    session_.send(ServiceRefusals{outcome.refusals});
  }

 private:
  struct Question {
    sys::Event answered;
    bool admitted = false;
  };

  /// Throws in place of a refusal, whose usual advice would open the host to the command.
  sys::Task<bool> ask(policy::Endpoint target) {
    constexpr size_t kMaxQuestions = 32;
    const std::string key = target.str();
    if (!questions_.contains(key) && questions_.size() < kMaxQuestions) {
      questions_[key] = std::make_shared<Question>();
      session_.send(ServiceAsks{key});
    }
    if (questions_.contains(key)) {
      const std::shared_ptr<Question> question = questions_[key];
      co_await question->answered.wait();
      if (question->admitted) co_return true;
    }
    context_.egress.note_refusal(target);
    throw net::blocked(
        key, "it is not allowed for " + run_.asks.name,
        sys::format("to allow it, run outside the jail: {} {}", run_.asks.remedy, key));
  }

  void take(const ServiceAnswer& answer) {
    const auto entry = questions_.extract(answer.target);
    if (!entry) return;
    entry.mapped()->admitted = answer.admitted;
    entry.mapped()->answered.set();
  }

  void take(const ServiceGrant& grant) const try {
    approvals::grant_hosts(context_, grant.hosts, "allow");
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }

  void listen() {
    while (session_.has_input()) {
      const auto message = session_.receive();
      if (!message) return context_.loop.stop();
      if (const auto* freeze = std::get_if<sandbox::order::Freeze>(&*message))
        context_.jail.control().send(*freeze);
      if (const auto* stop = std::get_if<sandbox::order::Stop>(&*message))
        context_.jail.control().send(*stop);
      if (const auto* answer = std::get_if<ServiceAnswer>(&*message)) take(*answer);
      if (const auto* grant = std::get_if<ServiceGrant>(&*message)) take(*grant);
      if (const auto* answer = std::get_if<RuleAnswer>(&*message)) rule_questions_.take(*answer);
    }
    watch_.when_readable([this] { listen(); });
  }

  sys::Task<> announce() {
    co_await await_port(context_, run_.port);
    session_.send(ServiceListens{});
  }

  sys::Task<> forward_connection(sys::Fd connection) {
    net::Socket client(context_.loop, std::move(connection));
    const net::SocketPtr server = co_await net::dial_loopback(context_.loop, inside_, run_.port);
    co_await relay_.join(client, *server);
  }

  const supervisor::RunContext& context_;
  const ServiceChannel::Peer& session_;
  sys::Watch watch_;
  net::SocketSource inside_;
  const ServiceRun& run_;
  QuestionSender rule_questions_;
  std::map<std::string, std::shared_ptr<Question>> questions_;
  net::Relay relay_;
  sys::TaskGroup tasks_;
  std::optional<net::Listener> listener_;
};

}  // namespace

SideJail::SideJail(const plan::Plan& plan, ServiceRun run, const sys::Environment& environment,
                   int output, int errors) {
  auto [ours, theirs] = ServiceChannel::pair();
  const sys::Environment clean = host::clean_environment(plan.paths);
  supervisor.emplace(sys::Spawn{.argv = {"jail", kServiceSubcommand},
                                .streams = {theirs.fd(), output, errors},
                                .environment = sys::entries_of(clean)});
  theirs = {};
  for (const auto& [name, value] : environment) {
    if (sys::value_of(clean, name) != value) run.variables.push_back({name, value});
  }
  ours.send(std::move(run));
  channel = std::move(ours);
}

void record_start(const supervisor::RunContext& context, const std::string& name,
                  const sys::Strings& command, const std::string& session) {
  audit::record(context, audit::Event("service")
                             .text("name", name)
                             .list("argv", audit::redacted(context, command))
                             .text("session", session));
}

void serve_service(const sandbox::Inheritance& inherited) {
  const ServiceChannel::Peer session(ipc::duplicate(STDIN_FILENO));
  sandbox::replace_with_null(STDIN_FILENO);
  std::optional<ServiceRun> run = session.expect<ServiceRun>();
  if (!run) throw sys::Error("the session has ended");
  if (const sys::Fd input = std::move(run->input))
    sys::check(::dup2(input.get(), STDIN_FILENO), "connect the standard input");
  if (const std::string& project = run->request.project; !project.empty())
    sys::check(::chdir(project.c_str()), "enter", project);
  for (const auto& [name, value] : run->variables) ::setenv(name.c_str(), value.c_str(), 1);
  supervisor::RunOptions options;
  options.contribution.withheld_variables = run->withheld_variables;
  options.contribution.secrets = run->secrets;
  // This runs before the features contribute, so that the broker and the search for secrets see
  // these rules.
  options.check = [&](plan::PartialPlan& plan) {
    limits::lower_resources(plan.policy.sections.edit<limits::Limits>(), run->limits);
    plan::Contribution terms;
    terms.network.rules = run->request_rules;
    terms.network.filters = run->filters;
    for (const auto& hosts : run->private_hosts)
      terms.network.allow_private.push_back({policy::HostPattern::parse(hosts), {"the session"}});
    terms.grants = run->grants;
    plan::add_within_ceiling(plan, std::move(terms));
  };
  options.start = [&](const supervisor::RunContext& context) {
    return std::make_unique<SessionLink>(context, session, *run);
  };
  supervisor::exit_like(supervisor::run(std::move(run->request), inherited, options));
}

}  // namespace jail::services
