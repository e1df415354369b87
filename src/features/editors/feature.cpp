#include "features/editors/feature.h"

#include "cli/commands.h"
#include "features/editors/acp_session.h"
#include "features/editors/ide_bridge.h"
#include "features/editors/ide_lock.h"
#include "features/editors/relay_process.h"
#include "features/editors/relay_protocol.h"
#include "features/editors/settings.h"
#include "sys/format.h"

namespace jail::editors {
namespace {

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--acp", nullptr, "editor.acp", "The command speaks ACP to an editor, so filter that"},
  };
  return kTable;
}

/// The jail ends with the command, and so would a daemon that this has handed its work to.
std::unique_ptr<plan::RunState> refuse_background(const plan::PartialPlan& plan) {
  const auto word = find_word(plan.settings<Editor>().background_words, plan.request.argv);
  if (!word || plan.request.side_jail) return nullptr;
  sys::Strings rest;
  for (const auto& argument : plan.request.argv) {
    if (argument != word->value) rest.push_back(sys::shell_quote(argument));
  }
  throw sys::Error(sys::format("with {}, the agent's work would end with the jail", word->value),
                   "run the whole jail in the background: jail --detach " + sys::join(rest, " "));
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
