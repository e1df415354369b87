// `jail learn`: runs a command in a jail, traces what it tries to use, and writes a profile for
// what it lacked. This process is that run's supervisor. The command chose all that is in the
// trace, so the profile is only written for review, and never applied.
#include <algorithm>

#include "cli/output.h"
#include "cli/run_options.h"

#include "features/explain/commands.h"
#include "features/explain/learned_profile.h"
#include "supervisor/run.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::explain {
namespace {

/// If the output file is also a profile in use, as when the same file is given to -p and -o, keeps
/// its entries. Each round of learning then adds to it.
void keep_earlier_entries(const plan::PartialPlan& plan, const std::string& file,
                          LearnedProfile& learned) {
  const std::string real = sys::resolve(sys::join_path(host::current_directory(), file)).real;
  for (const auto& used : plan.policy.profile_files) {
    const auto profile =
        sys::resolve(used).real == real ? policy::read_profile(used) : std::nullopt;
    if (profile) learned.keep(*profile);
  }
}

void summarize(const LearnedProfile& learned, const std::string& file, bool failed) {
  using terminal::Tone;
  if (!learned.flagged().empty())
    terminal::print_notice(Tone::error, "the command tried to reach credentials or hidden files: " +
                                            terminal::abridged_list(learned.flagged()));
  if (learned.proposed() == 0)
    return terminal::print_notice(Tone::notice, "there is nothing to add to a profile");
  const std::string path = sys::shell_quote(policy::is_profile_path(file) ? file : "./" + file);
  const std::string count =
      sys::format("proposed {} grant{}", learned.proposed(), learned.proposed() == 1 ? "" : "s");
  if (file == "-")
    return terminal::print_notice(Tone::notice, count,
                                  {"to write them to a file: jail learn -o FILE …"});
  terminal::print_notice(
      Tone::notice, count + " in " + file,
      {sys::format("review it, and then: jail -p {} …", path),
       failed ? sys::format("if the command then lacks more: jail learn -p {0} -o {0} …", path)
              : ""});
}

}  // namespace

int learn_command(const cli::Call& call) {
  plan::Request request;
  std::string file = "-";
  cli::Parser parser("learn [OPTION...] [-o FILE] [--] COMMAND [ARG...]",
                     "Runs a command, still confined, and writes a profile for what it lacked.");
  cli::add_run_options(parser, request);
  parser.option("-o,--output", "FILE",
                "Where the profile goes; default: stdout, after the command's own",
                [&](const std::string& name) { file = name; });
  request.argv = parser.parse_leading(call.words);
  if (request.argv.empty())
    throw sys::Error("jail learn needs a command", "for example: jail learn make test");
  if (!request.report.empty())
    throw sys::Error("jail learn writes no report", "leave out --report");
  request.options.push_back(
      policy::option_item("network.ask", "jail learn", "false", policy::Value::Type::boolean));
  AccessTrace trace;
  LearnedProfile learned(request.argv.front());
  const cli::OutputFile output(file);
  supervisor::RunOptions options;
  options.check = [&](const plan::PartialPlan& plan) { keep_earlier_entries(plan, file, learned); };
  options.contribution.notified_calls = AccessTrace::calls();
  options.start = [&](const supervisor::RunContext& context) {
    return start_tracing(context, trace);
  };
  const supervisor::Outcome outcome = supervisor::run(std::move(request), call.inherited, options);
  learned.learn(trace, outcome);
  output.write(learned.profile().str(), 0644);
  if (!outcome.plan->is_quiet()) summarize(learned, file, outcome.status != 0);
  supervisor::exit_like(outcome);
}

}  // namespace jail::explain
