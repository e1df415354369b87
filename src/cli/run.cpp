// `jail run`, the default subcommand: turns the user's trusted command line into a request. The
// process then becomes the supervisor, or starts a detached one.

#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>
#include "cli/attach.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "supervisor/report.h"
#include "supervisor/run.h"
#include "supervisor/start_detached.h"
#include "sys/environment.h"
#include "terminal/messages.h"

namespace jail::cli {
namespace {

terminal::Size callers_size() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0)
      return terminal::Size::fitting(size.ws_row, size.ws_col);
  }
  const sys::Environment environment = sys::current_environment();
  return terminal::Size::fitting(std::atoi(sys::value_of(environment, "LINES").c_str()),
                                 std::atoi(sys::value_of(environment, "COLUMNS").c_str()));
}

/// The value of --report in a command line that `parser` has refused, or "". The command may have
/// an option of that name too. So an unknown option is taken to have a value only if "--" follows.
std::string report_among(const Parser& parser, const sys::Strings& words) {
  const auto end = std::ranges::find(words, "--");
  std::string report;
  for (auto word = words.begin(); word != end && word->starts_with('-'); ++word) {
    if (word->starts_with("--report=")) report = word->substr(word->find('=') + 1);
    if (word + 1 == end) break;
    if (*word == "--report") report = word[1];
    try {
      if (parser.count_options({*word, "value"}) == 2) ++word;
    } catch (const sys::Error&) {
      if (end != words.end() && !word[1].starts_with('-')) ++word;
    }
  }
  return report;
}

[[noreturn]] void run_here(plan::Request request, const sandbox::Inheritance& inherited) {
  supervisor::remove_earlier_report(request.report);
  supervisor::exit_like(supervisor::run(std::move(request), inherited));
}

}  // namespace

int run_detached(const plan::Request& request, bool attach) {
  supervisor::remove_earlier_report(request.report);
  supervisor::DetachedStart start = supervisor::start_detached(
      request, {.size = callers_size(), .attach = attach, .share_streams = true});
  const std::string& id = start.id;
  if (id.empty()) supervisor::exit_like({.status = start.status});
  if (attach) return view_from_start(id, std::move(start.viewer));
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
                "Subcommands:\n" + list_subcommands() + "\nMore in jail(1) and jail-profile(5).\n");
  add_run_options(parser, request);
  parser.flag("-d,--detach", "Run it in the background, and print the session's id", detach);
  parser.flag("--attach", "Run it in the background, and attach to it", attach);
  parser.flag("--version", "Print the version", version);
  try {
    request.argv = parser.parse_leading(call.words);
    if (attach && !version) require_terminal(call.inherited);
  } catch (const sys::Error&) {
    supervisor::remove_earlier_report(report_among(parser, call.words));
    throw;
  }
  if (version) {
    print("jail " JAIL_VERSION "\n");
    return 0;
  }
  if (detach || attach) return run_detached(request, attach);
  run_here(std::move(request), call.inherited);
}

}  // namespace jail::cli
