#include "features/editors/feature.h"

#include "cli/commands.h"
#include "features/editors/acp_session.h"
#include "features/editors/ide_bridge.h"
#include "features/editors/ide_lock.h"
#include "features/editors/relay_process.h"
#include "features/editors/relay_protocol.h"
#include "features/editors/settings.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::editors {
namespace {

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--acp", nullptr, "editor.acp", "Filter the command's ACP messages to an editor"},
  };
  return kTable;
}

/// What the user typed between "jail" and the command. Nothing if the request did not come from
/// this process's command line, as in a detached session.
std::optional<sys::Strings> typed_options(const sys::Strings& command) {
  const std::string line = sys::read_file("/proc/self/cmdline").value_or("");
  const std::string end = '\0' + sys::join(command, std::string(1, '\0')) + '\0';
  if (!line.ends_with(end)) return {};
  sys::Strings words;
  for (size_t at = line.find('\0'); at < line.size() - end.size(); at = line.find('\0', at + 1))
    words.emplace_back(line.c_str() + at + 1);
  return words;
}

/// Refuses an option with which the agent hands its work to a daemon. The jail ends with the
/// command, and the daemon would end with it.
std::unique_ptr<plan::RunState> refuse_background(const plan::PartialPlan& plan) {
  const auto word = find_word(plan.settings<Editor>().background_words, plan.request.argv);
  if (!word || plan.request.side_jail) return nullptr;
  const std::string problem =
      sys::format("with {}, the agent's work would end with the jail", word->value);
  auto words = typed_options(plan.request.argv);
  if (!words) throw sys::Error(problem, "leave that option out: jail --detach does its job");
  for (const auto& argument : plan.request.argv) {
    if (argument != word->value) words->push_back(argument);
  }
  for (auto& typed : *words) typed = sys::shell_quote(typed);
  throw sys::Error(problem,
                   "run the whole jail in the background: jail --detach " + sys::join(*words, " "));
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  if (const auto origin = speaks_acp(plan)) {
    plan::Contribution out;
    out.set_up.push_back({{"editor", "ACP, without the editor's files and terminals"}, *origin});
    return out;
  }
  return find_ide(plan);
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  auto acp = start_acp(context);
  return acp ? std::move(acp) : start_ide_bridge(context);
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {kRelaySubcommand, [](const cli::Call& /*call*/) { return serve_relay(); }, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .open = refuse_background,
    .contribute = contribute,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::editors
