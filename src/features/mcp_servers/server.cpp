#include "features/mcp_servers/server.h"

#include "features/approvals/operations/grants.h"
#include "features/mcp_servers/settings.h"
#include "features/references/command_files.h"
#include "host/exec.h"
#include "host/search_path.h"
#include "host/taint.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::mcp_servers {
namespace {

/// What a server runs, once it is known that no jailed command had a say in that.
struct Launch {
  sys::Strings argv;
  sys::Environment env;
  references::CommandFiles files;
};

std::string source_of(const Server& server) { return "MCP server " + server.name; }

void refuse_if_written(const std::string& path, const plan::PartialPlan& plan) {
  if (path.empty()) return;
  throw sys::Error(
      sys::format("it uses {}, which a jailed command could change", plan.user.show(path)),
      "keep that outside the project and every --write, and name it by its full path");
}

/// HostProgram checks only absolute paths, and drops a variable where this has to refuse: without
/// one such as ALLOWED_DIR, a server would allow more.
void check_paths(const plan::PartialPlan& plan, const Server& server, const sys::Environment& env) {
  host::TaintSearch taint(plan.paths);
  taint.count_earlier_grants();
  if (!server.directory.empty()) refuse_if_written(taint.in_path(server.directory), plan);
  const std::string start = server.directory.empty() ? plan.paths.project() : server.directory;
  for (const auto& word : server.command) {
    if (start.empty() || word.starts_with('/') || word.find_first_of("./") == word.npos) continue;
    const std::string path = sys::join_path(start, word);
    if (sys::resolve(path).kind == sys::Resolved::Kind::file)
      refuse_if_written(taint.in_path(path), plan);
  }
  for (const auto& [name, value] : server.env) {
    if (name != "PATH") refuse_if_written(taint.in_text(value, env), plan);
  }
}

Launch launch_of(const plan::PartialPlan& plan, const Server& server) {
  if (!plan.backend->can().side_jails)
    throw sys::Error("this level of isolation cannot give it a jail of its own");
  Launch launch{server.command, server.env};
  sys::Environment env = server.env;
  for (const char* name : {"PATH", "HOME"})
    env.emplace(name, sys::value_of(plan.user.environment, name));
  check_paths(plan, server, env);
  std::string& name = launch.argv.front();
  if (!server.directory.empty() && name.find('/') != name.npos)
    name = plan.user.expand(name, server.directory);
  const auto program = host::HostProgram::find(launch.argv, plan.paths, env);
  if (!program) throw sys::Error(name + " is missing");
  name = program->path();
  if (launch.env.contains("PATH")) launch.env["PATH"] = program->environment().at("PATH");

  launch.files = references::files_for_command(plan, launch.argv,
                                               server.directory.empty() ? "/" : server.directory,
                                               "MCP server's file", {source_of(server)});
  refuse_if_written(launch.files.writable, plan);
  return launch;
}

std::vector<policy::Item> items_of(const plan::PartialPlan& plan, const Server& server,
                                   const sys::Environment& env) {
  const std::string source = source_of(server);
  std::vector<policy::Item> items;
  for (const auto& [name, value] : env) {
    items.push_back(policy::option_item("env.set", source, value));
    items.back().value.key = name;
  }
  for (const auto& file : server.secret_files) {
    items.push_back(policy::option_item("filesystem.read_if_present", source, file));
    items.push_back(
        policy::option_item("filesystem.unhide", source, policy::literal_pattern(file)));
  }
  if (!server.directory.empty() &&
      !host::is_shared(sys::resolve(server.directory).real, plan.paths))
    items.push_back(policy::option_item("filesystem.read_if_present", source, server.directory));
  return items;
}

/// The hosts and ports of the URLs, of any scheme, in its arguments and variables.
std::vector<policy::Endpoint> endpoints_of(const Server& server) {
  static const std::map<std::string, uint16_t> kPorts = {{"http", 80},         {"postgres", 5432},
                                                         {"postgresql", 5432}, {"mysql", 3306},
                                                         {"redis", 6379},      {"mongodb", 27017}};
  sys::Strings words = server.command;
  sys::append(words, sys::entries_of(server.env));
  std::vector<policy::Endpoint> endpoints;
  for (const auto& word : words) {
    const size_t mark = word.find("://");
    if (mark == word.npos) continue;
    const size_t start = word.find_last_of("= ", mark) + 1;
    const uint16_t usual = entry_for(kPorts, word.substr(start, mark - start));
    std::string authority = word.substr(mark + 3, word.find_first_of("/? ", mark + 3) - mark - 3);
    authority.erase(0, authority.rfind('@') + 1);
    if (const auto found = policy::parse_authority(authority, usual == 0 ? 443 : usual))
      endpoints.push_back(*found);
  }
  return endpoints;
}

/// A grant in the user's config.toml applies to this jail too, and could show a cache or a program
/// that the command has written.
void hide_writable(const plan::Plan& plan, const Server& server, plan::Request& request) {
  const bool has_repository = !request.project.empty() && plan.project->repository;
  for (const auto& place : plan.paths.writable()) {
    const bool is_granted =
        (!request.project.empty() &&
         (sys::is_within(place, request.project) || sys::is_within(request.project, place))) ||
        (has_repository && place == plan.project->repository->common_dir);
    if (place.empty() || is_granted) continue;
    request.options.push_back(
        policy::option_item("filesystem.hide", source_of(server), policy::literal_pattern(place)));
  }
}

}  // namespace

plan::SetUp check_server(const plan::PartialPlan& plan, const Server& server) {
  Launch launch = launch_of(plan, server);
  for (const auto& item : items_of(plan, server, launch.env))
    policy::check_grant(plan.policy, item);
  std::erase_if(launch.files.set_up, [](const auto& item) { return !item.value.is_left_out(); });
  for (auto& [item, origin] : launch.files.set_up)
    item.remedy = "grant it in a profile, and name that as mcp.profile." + server.name;
  return std::move(launch.files.set_up);
}

policy::Item item_to_allow(const Server& server, const std::string& hosts) {
  return approvals::as_host_port(policy::option_item("network.allow", source_of(server), hosts));
}

services::ServiceRun run_of(const plan::Plan& plan, const Server& server,
                            const sys::Strings& hosts) {
  const McpSettings& settings = plan.settings<McpSettings>();
  Launch launch = launch_of(plan, server);
  // It never starts in the project, from which npx, python and their like would load code.
  sys::Strings argv = {"/bin/sh", "-c", R"(cd "${0:-$HOME}" && exec "$@")", server.directory};
  sys::append(argv, launch.argv);
  const std::string access = entry_for(settings.project, server.name);
  const services::Service service{.name = server.name,
                                  .profile = entry_for(settings.profile, server.name),
                                  .project = access.empty() ? "none" : access};
  services::ServiceRun run = services::service_run(plan, service, argv, {});
  const std::string launcher = entry_for(settings.launchers, sys::name_of(launch.argv.front()));
  if (!launcher.empty()) run.request.profiles.insert(run.request.profiles.begin(), launcher);
  sys::append(run.request.options, items_of(plan, server, launch.env));
  hide_writable(plan, server, run.request);
  // Its variables are set, also those that the session keeps from the command.
  std::erase_if(run.withheld_variables,
                [&](const auto& name) { return launch.env.contains(name); });

  sys::Strings allowed = hosts;
  for (const auto& endpoint : endpoints_of(server))
    (endpoint.host.is_loopback() ? allowed : run.private_hosts).push_back(endpoint.str());
  for (const auto& entry : plan.total.network.allow_private)
    run.private_hosts.push_back(entry.value.str());
  for (const auto& entry : allowed) {
    const policy::Item item = item_to_allow(server, entry);
    if (policy::ceiling_against(plan.policy, item).empty()) run.request.options.push_back(item);
  }
  run.grants = std::move(launch.files.grants);
  for (const auto& secret : server.secrets) run.secrets.push_back({server.name, secret, ""});
  return run;
}

}  // namespace jail::mcp_servers
