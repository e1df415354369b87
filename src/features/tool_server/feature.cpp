#include "features/tool_server/feature.h"

#include "cli/commands.h"
#include "cli/run_options.h"
#include "features/changes/settings.h"
#include "features/remote/settings.h"
#include "features/tool_server/server.h"
#include "features/tool_server/worker.h"
#include "plan/inside.h"
#include "policy/catalog.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::tool_server {
namespace {

/// The session's own command, which only keeps the jail open. It is not sleep(1), because agents
/// often run `pkill sleep`.
constexpr const char* kIdleScript = ": jail mcp; while :; do read -r _; done";

/// Makes the request independent of the current folder. A fork resolves its source's folder again,
/// and the client could replace any folder but the project's root with a symlink, and so choose
/// what a relative path means.
void start_at_project_root(plan::Request& request, const std::string& project) {
  const std::string here = host::current_directory();
  for (std::string& profile : request.profiles) {
    if (policy::is_profile_path(profile) && !profile.starts_with('~'))
      profile = sys::resolve(sys::join_path(here, profile)).real;
  }
  if (!request.report.empty()) request.report = sys::join_path(here, request.report);
  if (!request.project.empty()) request.project = project;
  request.directory = project.empty() ? here : project;
  sys::check(::chdir(request.directory.c_str()), "enter", request.directory);
}

int mcp_command(const cli::Call& call) {
  plan::Request request;
  cli::Parser parser("mcp [OPTION...]",
                     "Serves MCP on stdio, with tools that run commands in a jail.",
                     "The options set the policy, and the client cannot change it. For example:\n"
                     "  claude mcp add jail -- jail mcp --draft --allow pypi.org\n");
  cli::add_run_options(parser, request);
  parser.parse(call.words, 0);
  if (plan::is_inside())
    throw sys::Error("jail mcp cannot run inside a jail", "start its client outside");
  request.argv = {"/bin/sh", "-c", kIdleScript};

  const plan::PartialPlan plan = plan::begin_plan(request);
  if (const auto& [url, origin] = plan.settings<remote::RemoteSettings>().on; !url.empty())
    origin.fail("jail mcp runs only on this machine", "have the client run: ssh HOST jail mcp");
  // The client is an agent, so its writes are recorded as an agent's are.
  if (plan.settings<changes::Snapshots>().wanted.origin.source.empty()) {
    request.options.push_back(policy::option_item("filesystem.snapshot", "jail mcp", "true",
                                                  policy::Value::Type::boolean));
  }
  start_at_project_root(request, plan.paths.project());
  serve({std::move(request), plan.paths.project(), plan.policy.project_mode.value});
  return 0;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"mcp", mcp_command, "Serve MCP tools that run commands in a jail"},
      {kWorkerSubcommand, [](const cli::Call&) { return serve_as_worker(); }, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{.subcommands = subcommands};

}  // namespace jail::tool_server
