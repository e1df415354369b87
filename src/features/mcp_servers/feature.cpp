#include "features/mcp_servers/feature.h"

#include "features/mcp_servers/planner.h"
#include "features/mcp_servers/running.h"
#include "features/mcp_servers/server.h"
#include "features/mcp_servers/settings.h"
#include "supervisor/session/call.h"

namespace jail::mcp_servers {
namespace {

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (context.plan.found<Servers>().empty()) return nullptr;
  return std::make_unique<RunningServers>(context);
}

void allow_server(supervisor::Call& call) {
  auto* servers = call.session.context.find<RunningServers>();
  if (servers == nullptr)
    throw sys::Error("no MCP server of this session has a jail of its own",
                     "allow the host without --server");
  servers->allow(call.text("server"), call.text("host"));
}

std::span<const supervisor::Method> methods() {
  static constexpr supervisor::Method kTable[] = {{"allow_server", "server host", allow_server}};
  return kTable;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {{stand_in::kSubcommand, stand_in::run, nullptr}};
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .contribute = plan_servers,
    .start = start,
    .methods = methods,
    .subcommands = subcommands,
};

}  // namespace jail::mcp_servers
