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
bool was_started_on_terminal(supervisor::Session& session) {
  return session.has_display() && ::isatty(STDIN_FILENO) != 0 &&
         (session.display().is_detached() || ::isatty(STDOUT_FILENO) != 0);
}

}  // namespace

// A rule that says "ask" waits whenever an answer is possible. Programs try many hosts that no
// profile names, so those wait only if jail was started on a terminal, or with --ask.
RunningApprovals::RunningApprovals(const supervisor::RunContext& context) {
  supervisor::Session& session = *context.session;
  const Approvals& settings = context.plan.found<Approvals>();
  const bool is_chosen = !settings.ask.origin.source.empty();
  const bool asks =
      is_chosen ? settings.ask.value : sys::value_of(context.plan.user.environment, "CI").empty();
  const bool is_relayed = context.plan.request.side_jail;
  if (is_relayed || (asks && (session.has_display() || session.is_listed()))) {
    questions_.emplace(context, std::chrono::milliseconds(settings.ask_timeout.value), is_chosen);
    if (is_chosen || was_started_on_terminal(session)) {
      asker_ = start_asking(context, *questions_);
      key_asker_ = start_asking_about_keys(context, *questions_);
    }
    request_asker_ = start_asking_about_requests(context, *questions_);
  }
  host_commands_ = start_host_commands(context, rule_questions());
}

void RunningApprovals::on_jail_ended() {
  if (questions_) questions_->close();
}

}  // namespace jail::approvals
