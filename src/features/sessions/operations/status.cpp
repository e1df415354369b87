#include "features/sessions/operations/status.h"

#include <unistd.h>

#include "features/approvals/running.h"

namespace jail::sessions {
namespace {

uint64_t memory_of(const sandbox::Jail& jail) {
  // No in-memory folders: the command may have moved them by now.
  const sandbox::Usage usage = jail.usage({});
  uint64_t total = 0;
  for (auto& member : usage.members()) {
    usage.refine(member);
    total += member.private_bytes + member.shared_bytes;
  }
  return total;
}

}  // namespace

SessionStatus status_of(supervisor::Session& session) {
  const supervisor::RunContext& context = session.context;
  SessionStatus status{
      .record = session.listing().record(),
      .state = session.state(),
      .supervisor_pid = ::getpid(),
      .memory = memory_of(context.jail),
      .questions = context.find<approvals::RunningApprovals>()->waiting_questions(),
      .ports = policy::without_origins(context.current_plan->total.network.publish),
      .servers = servers_of(context),
      .refusals = context.egress.refusals()};
  if (session.has_display()) {
    const winsize size = session.display().line().size();
    status.terminal = {size.ws_row, size.ws_col, session.display().viewers()};
  }
  if (const auto* running = context.find<services::Services>())
    status.service_reports = running->report();
  return status;
}

}  // namespace jail::sessions
