// The control socket's methods for a session's processes: status, signal, pause, resume, stop, wait
// and enter. The supervisor runs them for the user, and checks each parameter.

#include <fcntl.h>
#include <sys/socket.h>

#include "features/audit/log.h"
#include "features/command_rules/exec_watch.h"
#include "features/sessions/methods.h"
#include "features/sessions/operations/status.h"
#include "features/sessions/text_pattern.h"
#include "sandbox/messages.h"
#include "supervisor/session/call.h"
#include "supervisor/session/control.h"
#include "sys/format.h"

namespace jail::sessions {
namespace {

using State = supervisor::Session::State;

constexpr int64_t kMaxWait = int64_t{3650} * 86'400'000;

const char* name_of(State state) {
  constexpr const char* kNames[] = {"starting", "running", "paused", "stopping"};
  return kNames[static_cast<size_t>(state)];
}

void status(supervisor::Call& call) {
  call.session.listing().keep();  // Whoever has seen the session may ask for its exit status later.
  const SessionStatus now = status_of(call.session);
  supervisor::Json& result = call.result = supervisor::describe_record(now.record);
  result["version"] = supervisor::kControlVersion;
  result["state"] = name_of(now.state);
  result["pid"] = now.supervisor_pid;
  result["memory"] = now.memory;
  result["questions"] = now.questions;
  result["terminal"] = nullptr;
  if (now.terminal) {
    const auto [rows, columns, viewers] = *now.terminal;
    result["terminal"] = {{"rows", rows}, {"columns", columns}, {"viewers", viewers}};
  }
  result["ports"] = result["listening"] = result["refusals"] = result["services"] =
      supervisor::Json::array();
  for (const auto& port : now.ports)
    result["ports"].push_back({{"host_port", port.host_port}, {"port", port.jail_port}});
  for (const Server& server : now.servers) result["listening"].push_back(server.port);
  for (const auto& refusal : now.refusals) {
    result["refusals"].push_back(
        {{"target", refusal.target}, {"reason", refusal.reason}, {"count", refusal.count}});
  }
  for (const auto& service : now.service_reports) {
    result["services"].push_back(
        {{"name", service.name}, {"state", service.state}, {"restarts", service.restarts}});
  }
}

void signal(supervisor::Call& call) {
  const int number = static_cast<int>(call.number("signal", 1, SIGRTMAX));
  call.session.context.job.deliver(number, call.flag("group"));
}

void pause(supervisor::Call& call) { call.rest.emplace(call.session.set_paused(true)); }
void resume(supervisor::Call& call) { call.rest.emplace(call.session.set_paused(false)); }

void stop(supervisor::Call& call) {
  const std::chrono::milliseconds usual = sandbox::kGrace;
  call.session.stop(
      std::chrono::milliseconds(call.number("grace_ms", 0, INT32_MAX, usual.count())));
}

/// The answer is sent only as the supervisor exits, after its event loop has gone.
sys::Task<> await_end(supervisor::Call& call) {
  co_await call.session.ended.wait();
  call.answered_later = true;
  if (!call.id) co_return;
  const auto connection = std::make_shared<sys::Fd>(::fcntl(call.socket.fd(), F_DUPFD_CLOEXEC, 3));
  call.session.listing().at_end([connection, id = *call.id](int wait_status) {
    const std::string line = supervisor::answer_line(id, supervisor::describe_status(wait_status));
    ::send(connection->get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  });
}

sys::Task<> await_text(supervisor::Call& call, TextPattern pattern, bool scrollback) {
  // The screen is read once for each burst of output, with this pause in between.
  constexpr std::chrono::milliseconds kPause{25};
  supervisor::Display& display = call.session.display();
  supervisor::ScreenClient& screen = display.screen();
  display.catch_up();
  terminal::Excerpt excerpt{.since = scrollback ? 0 : screen.scrolled()};
  for (;;) {
    for (const bool joined : {false, true}) {
      excerpt.joined = joined;
      const auto match = pattern.find(screen.text(excerpt));
      if (!match) continue;
      call.result["match"] = *match;
      co_return;
    }
    if (call.session.ended.is_set())
      throw supervisor::RpcError(supervisor::RpcError::ended, "the session ended first");
    // What has been looked at in the scrollback can still be the start of a match.
    constexpr uint64_t kOverlap = 50;
    excerpt.since = std::max(excerpt.since + kOverlap, screen.scrolled()) - kOverlap;
    auto end = call.session.ended.wait();
    auto change = display.changed();
    co_await sys::Either(end, change);
    co_await sys::run_for(call.session.context.loop, kPause, end);
  }
}

sys::Task<> unless_abandoned(supervisor::Call& call, sys::Task<> task) {
  auto gone = call.abandoned();
  co_await sys::Either(task, gone);
  if (!task.done()) throw sys::Error("the caller has gone");
  co_await task;
}

sys::Task<> within(supervisor::Call& call, int64_t limit, sys::Task<> task) {
  if (limit >= 0) {
    co_await sys::run_for(call.session.context.loop, std::chrono::milliseconds(limit), task);
    if (!task.done()) throw supervisor::RpcError(supervisor::RpcError::timed_out, "the time is up");
  }
  co_await task;
}

void wait(supervisor::Call& call) {
  const int64_t limit = call.number("timeout_ms", 0, kMaxWait, -1);
  auto task = call.params.contains("for")
                  ? await_text(call, TextPattern(call.text("for")), call.flag("scrollback"))
                  : await_end(call);
  call.rest.emplace(within(call, limit, unless_abandoned(call, std::move(task))));
}

void record_entry(const supervisor::RunContext& context, sys::Strings argv) {
  for (const auto& [variable, origin] : context.plan.spec.environment) {
    if (argv.empty() && variable.name == "SHELL") argv = {variable.value};
  }
  if (argv.empty()) argv = {"/bin/sh"};
  audit::record(context, audit::Event("enter").list("argv", audit::redacted(context, argv)));
}

void enter(supervisor::Call& call) {
  supervisor::Session& session = call.session;
  if (call.number("protocol", 0, INT32_MAX) != sandbox::kEnterProtocol) {
    throw sys::Error("this session was started by another version of jail",
                     "use that version, or start the session again");
  }
  if (session.state() == State::paused)
    throw sys::Error("the session is paused", "jail resume " + session.listing().record().label());
  if (session.state() == State::stopping) throw sys::Error("the session is stopping");
  command_rules::check_entry(session.context, call.list("argv"));
  record_entry(session.context, call.list("argv"));
  auto [callers, leaders] = sandbox::ControlChannel::pair();
  call.descriptor = callers.release();
  session.context.jail.control().send(sandbox::order::Enter{leaders.release()});
  session.context.job.note_visit();
  const host::Ids ids = session.context.plan.spec.host_ids;
  call.result = {{"clipboard", session.context.plan.policy.clipboard.value},
                 {"uid", ids.uid},
                 {"gid", ids.gid}};
}

/// Gives `jail fork` the command's arguments, which the session's record has only without their
/// secrets.
void give_arguments(supervisor::Call& call) {
  call.result = {{"argv", call.session.context.plan.request.argv}};
}

constexpr supervisor::Method kProcessMethods[] = {
    {"status", "", status},
    {"arguments", "", give_arguments},
    {"signal", "signal group", signal},
    {"pause", "", pause},
    {"resume", "", resume},
    {"stop", "grace_ms", stop},
    {"wait", "for scrollback timeout_ms", wait},
    {"enter", "protocol argv", enter},
};

}  // namespace

std::span<const supervisor::Method> process_methods() { return kProcessMethods; }

}  // namespace jail::sessions
