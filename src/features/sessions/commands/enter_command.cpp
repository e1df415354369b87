// `jail enter`, which runs in the user's terminal and starts a further command in a running jail.
// Its words are trusted; the leader's reports and the command's output are not.

#include <sys/wait.h>

#include "cli/target.h"
#include "features/sessions/commands/commands.h"
#include "features/sessions/operations/enter.h"
#include "sandbox/enter.h"
#include "supervisor/job_control.h"
#include "supervisor/notices.h"
#include "supervisor/outcome.h"
#include "sys/exit_code.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::sessions {
namespace {

constexpr const char* kEnterUsage = "enter SESSION [-- COMMAND [ARG...]]";

sandbox::order::Exec order_for(const cli::Target& target, sys::Strings argv,
                               const sandbox::Inheritance& inherited) {
  sandbox::order::Exec order{.argv = std::move(argv),
                             .streams = sandbox::streams_to_pass(inherited.streams, {0, 1, 2}),
                             .ignored_signals = sandbox::ignored_signals()};
  const std::string here = host::current_directory();
  const std::string& project = target.found.project;
  if (!project.empty() && sys::is_within(here, project)) order.directory = here;
  for (const std::string name : {"TERM", "COLORTERM"}) {
    const std::string value = sys::value_of(target.user.environment, name);
    if (inherited.has_terminal() && !value.empty()) order.variables.push_back({name, value});
  }
  return order;
}

sys::Fd receive_terminal(const sandbox::ControlChannel& leader) {
  auto message = leader.receive();
  if (!message) throw sys::Error("the session has ended");
  if (const auto* failure = std::get_if<sys::Error>(&*message)) throw *failure;
  auto* handover = std::get_if<sandbox::report::Handover>(&*message);
  if (handover == nullptr) ipc::throw_malformed("it comes out of turn");
  return std::move(handover->file);
}

/// Relays signals and the terminal for the new command until it ends, as the supervisor does for a
/// session's first command.
supervisor::Outcome supervise_entered_command(const sandbox::ControlChannel& leader,
                                              const sandbox::Inheritance& inherited,
                                              sys::SignalReader& signals, bool allow_clipboard) {
  sys::Loop loop;
  sys::Fd master = inherited.has_terminal() ? receive_terminal(leader) : sys::Fd();
  supervisor::JobControl job(loop, leader, signals, inherited,
                             {std::move(master), allow_clipboard});
  job.start();
  inherited.release_streams();

  std::optional<int> status;
  std::optional<sys::Error> failure;
  sys::Watch watch(loop, leader.fd());
  const sys::Callback read = [&] {
    while (leader.has_input()) {
      const auto message = leader.receive();
      if (!message) return loop.stop();
      if (const auto* exited = std::get_if<sandbox::report::Exited>(&*message)) {
        status = exited->status;
        return loop.stop();
      }
      if (const auto* stopped = std::get_if<sandbox::report::Stopped>(&*message))
        job.on_stopped(stopped->signal);
      if (const auto* error = std::get_if<sys::Error>(&*message)) failure = *error;
    }
    watch.when_readable(read);
  };
  watch.when_readable(read);
  loop.run();

  const int result = status.value_or(failure ? W_EXITCODE(kCannotStart, 0) : SIGKILL);
  job.finish(result);
  if (failure) terminal::print_notice(*failure);
  if (!status && !failure)
    terminal::print_notice(terminal::Tone::error, "the session has ended, and the command with it");
  if (job.line() != nullptr) supervisor::report_clipboard(job.line()->dropped_clipboard_requests());
  return {.status = result, .from_keyboard = job.was_typed(result)};
}

}  // namespace

int enter_command(const cli::Call& call) {
  cli::Parser parser(kEnterUsage,
                     "Runs your shell, or a command, in the jail of a running session.");
  sys::Strings words = parser.parse_leading(call.words);
  const bool unnamed = words.empty() || call.words.front() == "--";
  const cli::Target target(unnamed ? std::nullopt : std::optional(words.front()), "");
  if (!unnamed) words = parser.parse_leading({words.begin() + 1, words.end()});
  call.inherited.check();

  Entrance entrance = enter_session(target.connect(), words, std::nullopt);
  const sandbox::ControlChannel leader(std::move(entrance.leader), ipc::kMaxInlineSize);
  if (entrance.ids.uid != ::geteuid())
    sandbox::Inheritance::give_pipes_to(entrance.ids.uid, entrance.ids.gid);
  sys::SignalReader signals(supervisor::relayed_signals());
  leader.send(order_for(target, std::move(words), call.inherited));
  supervisor::exit_like(
      supervise_entered_command(leader, call.inherited, signals, entrance.allows_clipboard));
}

}  // namespace jail::sessions
