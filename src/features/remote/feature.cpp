#include "features/remote/feature.h"

#include "cli/parser.h"
#include "features/remote/away/borrower.h"
#include "features/remote/away/keeper.h"
#include "features/remote/away/link.h"
#include "features/remote/away/visit.h"
#include "features/remote/home/jailed_rsync.h"
#include "features/remote/home/reconnect_command.h"
#include "features/remote/settings.h"
#include "plan/explanation.h"

namespace jail::remote {
namespace {

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  const auto& [url, origin] = plan.settings<RemoteSettings>().on;
  if (!url.empty())
    explanation.under({"remote", "Other machine"}).push_back({"on", url, origin.str()});
}

int own_process(const cli::Call& call) {
  const std::string role = call.words.empty() ? "" : call.words.front();
  if (role == "speaks") {
    if (speaks(call.words)) cli::print(wire_tag() + "\n");
    return 0;
  }
  if (role == "link") serve_link();
  if (role == "keep" && call.words.size() == 2) keep_run(call.words[1], call.inherited);
  if (role == "rsync") return supervise_rsync(call.inherited);
  if (role == "shell") return serve_as_rsync_shell(call.words);
  throw sys::Error("this subcommand is for jail's own use");
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"reconnect", reconnect_command, "Take up a run on another machine again"},
      {kRemoteSubcommand, own_process, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .add_layers = add_visitors_layers,
    .explain = explain,
    .methods = visit_methods,
    .subcommands = subcommands,
};

}  // namespace jail::remote
