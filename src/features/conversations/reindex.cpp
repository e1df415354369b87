#include "features/conversations/reindex.h"

#include <algorithm>

#include "sandbox/enter.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::conversations {
namespace {

constexpr std::chrono::seconds kTimeToIndex{60};

/// Runs `argv` in the jail. The result is true if it exits with 0.
sys::Task<bool> run_inside(const supervisor::RunContext& context, sys::Strings argv) {
  const plan::Plan& plan = context.plan;
  const auto typed = std::ranges::find_if(plan.request.argv, [&](const std::string& word) {
    return sys::name_of(word) == plan.policy.agent;
  });
  std::ranges::replace(argv, "$AGENT",
                       typed == plan.request.argv.end() ? plan.policy.agent : *typed);
  auto ends = sandbox::ControlChannel::pair();
  context.jail.control().send(sandbox::order::Enter{ends.second.release()});
  const sandbox::ControlChannel leader(ends.first.release(), ipc::kMaxInlineSize);
  sandbox::order::Exec exec;
  exec.argv = std::move(argv);
  exec.streams = sandbox::streams_to_pass({}, {-1, -1, -1});
  leader.send(std::move(exec));
  leader.send(sandbox::order::Start{});
  sys::Watch watch(context.loop, leader.fd());
  for (;;) {
    co_await sys::Ready(watch, &sys::Watch::when_readable);
    if (!leader.has_input()) continue;
    const auto message = leader.receive();
    if (!message) co_return false;
    if (const auto* end = std::get_if<sandbox::report::Exited>(&*message))
      co_return end->status == 0;
  }
}

}  // namespace

sys::Task<> reindex(const supervisor::RunContext& context, std::vector<const LogKind*> kinds,
                    sys::Callback ready) {
  for (const LogKind* kind : kinds) {
    auto running = run_inside(context, kind->reindex);
    co_await sys::run_for(context.loop, kTimeToIndex, running);
    bool has_worked = false;
    if (running.done() && !running.failed()) has_worked = co_await running;
    if (has_worked) continue;
    context.print_notice(sys::format("{} may not list the conversations that have come in",
                                     context.plan.policy.agent),
                         {sys::format("to open one: jail {} ID", kind->resume_command)});
  }
  context.loop.post(std::move(ready));
}

}  // namespace jail::conversations
