#include "features/services/services.h"

#include <sys/wait.h>

#include "features/audit/service_log.h"
#include "features/services/service_jail.h"
#include "features/services/service_log.h"
#include "net/dial.h"
#include "policy/amounts.h"
#include "sandbox/enter.h"
#include "supervisor/session/session.h"
#include "sys/exit_code.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::services {
namespace {

using std::chrono::milliseconds;
using Restart = Service::Restart;

constexpr milliseconds kFirstBackOff{100};
constexpr milliseconds kMaxBackOff{30'000};
/// After a service has run for this long, the back-off starts anew.
constexpr std::chrono::seconds kSteady{10};
/// How long the supervisor of a service's own jail has to finish after the service, before it is
/// killed.
constexpr std::chrono::seconds kTimeToSettle{30};

/// Starts the service in the command's jail, and returns the channel to its leader.
sandbox::ControlChannel start_in_shared_jail(const supervisor::RunContext& context,
                                             const Service& service, int output) {
  auto [ours, theirs] = sandbox::ControlChannel::pair();
  record_start(context, service.name, service.command, context.plan.session);
  context.jail.control().send(sandbox::order::Enter{theirs.release()});
  ours.send(sandbox::order::Exec{.argv = service.command,
                                 .directory = context.plan.paths.project(),
                                 .streams = sandbox::streams_to_pass({}, {-1, output, output})});
  ours.send(sandbox::order::Start{});
  return sandbox::ControlChannel(ours.release(), ipc::kMaxInlineSize);
}

}  // namespace

struct Services::Instance {
  Instance(const supervisor::RunContext& context, const policy::Sourced<Service>& entry,
           sys::Fd file)
      : source(entry),
        spec(entry.value),
        log(context.loop, std::move(file), context.plan.spec.host_ids) {
    if (spec.has_own_jail()) listener = prepare_own_jail(context, entry);
  }

  const policy::Sourced<Service>& source;
  const Service& spec;
  ServiceLog log;
  sys::Fd listener;  ///< Listens on its port in the command's jail, if it has its own jail.
  std::optional<SideJail> jail;
  const char* state = "starting";
  int restarts = 0;
  bool was_ready = false;
  sys::Event settled;  ///< It has been ready, or never will be.

  void mark_ready() {
    state = "running";
    was_ready = true;
    settled.set();
  }
};

sys::Task<> await_port(const supervisor::RunContext& context, uint16_t port) {
  const net::SocketSource inside = std::bind_front(&sandbox::Jail::socket, &context.jail);
  for (milliseconds pause{5};; pause = std::min(pause + pause / 4, milliseconds(1000))) {
    try {
      co_await net::dial_loopback(context.loop, inside, port);
      co_return;
    } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): not yet.
    }
    co_await sys::sleep(context.loop, pause);
  }
}

Services::Services(const supervisor::RunContext& context) : context_(context) {
  for (const auto& entry : context.plan.found<ServiceList>()) {
    if (!context.session->is_listed()) {
      entry.origin.fail("a service needs a place for its log",
                        "set XDG_STATE_HOME to a folder that you can write");
    }
    services_.emplace_back(
        context, entry,
        context.session->listing().create(audit::kServiceSuffix + entry.value.name));
  }
}

Services::~Services() = default;

void Services::when_ready(const sys::Callback& ready) {
  context_.jail.control().send(sandbox::order::Linger{sandbox::kGrace});
  for (Instance& service : services_) tasks_.spawn(keep_running(service));
  tasks_.spawn(await_all(ready));
}

sys::Task<> Services::await_all(sys::Callback ready) {
  for (Instance& service : services_) {
    const Service& spec = service.spec;
    if (spec.port == 0) continue;
    auto settled = service.settled.wait();
    if (spec.ready_timeout == 0) co_await settled;
    co_await sys::run_for(context_.loop, milliseconds(spec.ready_timeout), settled);
    if (stopping_) co_return;
    if (service.was_ready) continue;
    const std::string when =
        settled.done() ? "before it ended" : "within " + policy::show_duration(spec.ready_timeout);
    service.log.catch_up();
    context_.loop.post([&service, when] {
      const std::string& name = service.spec.name;
      terminal::print_notice(terminal::Tone::notice,
                             sys::format("the last output of service {}:", name),
                             sys::split(service.log.tail(), '\n'));
      throw sys::Error(
          sys::format("service {} did not listen on port {} {}", name, service.spec.port, when),
          "see: jail log --service " + name);
    });
    co_return;
  }
  context_.loop.post(std::move(ready));
}

sys::Task<std::optional<int>> Services::run_in_shared_jail(Instance& service) {
  const sandbox::ControlChannel leader =
      start_in_shared_jail(context_, service.spec, service.log.input());
  sys::TaskGroup probe;
  if (service.spec.port == 0) {
    service.mark_ready();
  } else {
    probe.spawn([](const supervisor::RunContext& context, Instance& probed) -> sys::Task<> {
      co_await await_port(context, probed.spec.port);
      probed.mark_ready();
    }(context_, service));
  }
  int status = W_EXITCODE(0, SIGKILL);
  sys::Watch watch(context_.loop, leader.fd());
  for (;;) {
    co_await sys::Ready(watch, &sys::Watch::when_readable);
    if (!leader.has_input()) continue;
    const auto message = leader.receive();
    if (!message) co_return status;
    if (const auto* error = std::get_if<sys::Error>(&*message)) {
      service.log.note(error->what());
      if (error->code() != ESHUTDOWN) continue;
      stopping_ = true;
      co_return std::nullopt;
    }
    if (const auto* end = std::get_if<sandbox::report::Exited>(&*message)) status = end->status;
  }
}

sys::Task<std::optional<int>> Services::run_in_own_jail(Instance& service) {
  {
    const plan::Plan& plan = *context_.current_plan;
    const ServiceCommand command = command_of(plan, service.source);
    service.jail.emplace(plan, service_run(plan, service.spec, command.argv, service.listener),
                         command.environment, service.log.input(), service.log.input());
  }
  if (service.spec.port == 0) service.mark_ready();
  QuestionTaker questions(context_, "service " + service.spec.name,
                          [&service](RuleAnswer answer) { service.jail->channel.send(answer); });
  sys::Watch watch(context_.loop, service.jail->channel.fd());
  for (;;) {
    co_await sys::Ready(watch, &sys::Watch::when_readable);
    if (!service.jail->channel.has_input()) continue;
    const auto message = service.jail->channel.receive();
    if (!message) co_return service.jail->supervisor->wait();
    questions.take(*message);
    if (const auto* started = std::get_if<ServiceStarted>(&*message))
      record_start(context_, service.spec.name, service.spec.command, started->session);
    if (std::holds_alternative<ServiceListens>(*message)) service.mark_ready();
  }
}

sys::Task<> Services::keep_running(Instance& service) {
  for (milliseconds delay = kFirstBackOff;; delay = std::min(delay * 2, kMaxBackOff)) {
    const auto began = std::chrono::steady_clock::now();
    supervisor::Outcome outcome{.status = W_EXITCODE(kCannotStart, 0)};
    service.state = "starting";
    try {
      auto running =
          service.spec.has_own_jail() ? run_in_own_jail(service) : run_in_shared_jail(service);
      const std::optional<int> status = co_await running;
      if (!status) break;
      outcome.status = *status;
    } catch (const sys::Error& error) {
      service.log.note(error.what());
    }
    service.jail.reset();
    if (std::chrono::steady_clock::now() - began >= kSteady) delay = kFirstBackOff;
    const int code = outcome.exit_code();
    const Restart policy = service.spec.restart;
    // Do not restart a service that could never be executed, which would only keep the user
    // waiting.
    const bool hopeless = !service.was_ready && code >= kCannotStart && code <= kNotFound;
    const bool again = !stopping_ && !hopeless && policy != Restart::no &&
                       (policy == Restart::always || code != 0);
    service.log.note(
        sys::format("ended with status {}{}", code,
                    again ? "; again in " + policy::show_duration(delay.count()) : ""));
    service.state = again ? "restarting" : code == 0 ? "ended" : "failed";
    if (!again) break;
    co_await sys::sleep(context_.loop, delay);
    if (const auto resumed = resumed_) co_await resumed->wait();
    if (stopping_) break;
    ++service.restarts;
  }
  service.settled.set();
}

void Services::set_paused(bool paused) {
  for (const Instance& service : services_) {
    if (service.jail) service.jail->channel.send(sandbox::order::Freeze{paused});
  }
  if (paused && !resumed_) resumed_ = std::make_shared<sys::Event>();
  if (!paused && resumed_) std::exchange(resumed_, nullptr)->set();
}

void Services::stop(milliseconds grace) {
  stopping_ = true;
  for (const Instance& service : services_) {
    if (service.jail) service.jail->channel.send(sandbox::order::Stop{grace});
  }
}

void Services::finish(supervisor::Outcome& /*outcome*/) {
  stop(sandbox::kGrace);
  const auto deadline = std::chrono::steady_clock::now() + sandbox::kGrace + kTimeToSettle;
  for (Instance& service : services_) {
    // Keep reading, so that its last output cannot fill the pipe and block it.
    while (service.jail && !service.jail->supervisor->has_ended() &&
           std::chrono::steady_clock::now() < deadline) {
      service.log.catch_up();
      ::usleep(2000);
    }
    service.log.catch_up();
  }
}

std::vector<Services::Report> Services::report() const {
  std::vector<Report> reports;
  for (const Instance& service : services_)
    reports.push_back({service.spec.name, service.state, service.restarts});
  return reports;
}

}  // namespace jail::services
