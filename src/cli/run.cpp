#include <sys/wait.h>

#include <cstdlib>
#include "cli/attach.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "supervisor/run.h"
#include "sys/exit_code.h"
#include "terminal/messages.h"

namespace jail::cli {
namespace {

constexpr const char* kExamples = R"(
Examples:
  jail claude                       Claude Code, confined to this project and its own hosts
  jail --allow pypi.org codex       Codex, with one more host
  jail -p lockdown make test        Read-only project, no network, nothing kept
  jail explain claude               What that run would get

More in jail(1) and jail-profile(5).
)";

[[noreturn]] void run_here(plan::Request request, const sandbox::Inheritance& inherited) {
  supervisor::exit_like(supervisor::run(std::move(request), inherited));
}

}  // namespace

int run_detached(plan::Request request, const sandbox::Inheritance& inherited, bool attach) {
  // The command gets a terminal although its caller may have none.
  const std::string term = sys::value_of(sys::current_environment(), "TERM");
  if (term.empty() || term == "dumb") ::setenv("TERM", "xterm-256color", 1);

  supervisor::Detachment detachment(attach);
  if (!detachment.is_caller())
    supervisor::exit_like(supervisor::run(std::move(request),
                                          supervisor::Detachment::inheritance(inherited),
                                          {.detachment = &detachment}));
  const std::string id = detachment.await_start();
  if (attach) return view_from_start(id, detachment.take_viewer());
  print(id + "\n");
  if (request.verbosity != plan::Verbosity::quiet && ::isatty(STDERR_FILENO) != 0) {
    terminal::print_notice(
        terminal::Tone::notice, "running in the background",
        {"to see it: jail attach " + (request.name.empty() ? id : request.name)});
  }
  return 0;
}

int run(const Call& call) {
  // Most runs have no options, and setting the parser up takes time.
  if (call.words.empty() || !call.words.front().starts_with('-'))
    run_here({.argv = call.words}, call.inherited);
  plan::Request request;
  bool version = false;
  bool detach = false;
  bool attach = false;
  Parser parser("[OPTION...] [--] [COMMAND [ARG...]]",
                "Runs a command, or your shell, with only the project and the hosts that it needs.",
                "Subcommands:\n" + list_subcommands() + kExamples);
  add_run_options(parser, request);
  parser.flag("-d,--detach", "Run it in the background, and print the session's id", detach);
  parser.flag("--attach", "Run it in the background, and attach to it", attach);
  parser.flag("--version", "Print the version", version);
  request.argv = parser.parse_leading(call.words);
  if (version) {
    print("jail " JAIL_VERSION "\n");
    return 0;
  }
  if (attach) require_terminal(call.inherited);
  if (detach || attach) return run_detached(std::move(request), call.inherited, attach);
  run_here(std::move(request), call.inherited);
}

}  // namespace jail::cli
