#include "features/approvals/running.h"

#include <unistd.h>

#include "features/approvals/asker.h"
#include "features/approvals/host_commands.h"
#include "features/approvals/key_asker.h"
#include "features/approvals/request_asker.h"
#include "features/approvals/settings.h"
#include "supervisor/session/session.h"

namespace jail::approvals {
namespace {

/// A detached run still has its caller's streams at this point.
bool asks(const plan::Plan& plan, bool detached) {
  const auto& [wanted, origin] = plan.found<Approvals>().ask;
  if (!origin.source.empty()) return wanted;
  return sys::value_of(plan.user.environment, "CI").empty() && ::isatty(STDIN_FILENO) != 0 &&
         (detached || ::isatty(STDOUT_FILENO) != 0);
}

}  // namespace

RunningApprovals::RunningApprovals(const supervisor::RunContext& context) {
  supervisor::Session& session = *context.session;
  if (session.has_display() && asks(context.plan, session.display().is_detached())) {
    const std::chrono::milliseconds timeout(context.plan.found<Approvals>().ask_timeout.value);
    asker_ = start_asking(context, questions_.emplace(context.loop, session.display(), timeout));
    key_asker_ = start_asking_about_keys(context, *questions_);
    request_asker_ = start_asking_about_requests(context, *questions_);
  }
  host_commands_ = start_host_commands(context, questions_ ? &*questions_ : nullptr);
}

void RunningApprovals::on_jail_ended() {
  if (questions_) questions_->close();
}

}  // namespace jail::approvals
