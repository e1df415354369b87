#include "features/mcp_servers/server.h"

#include <algorithm>

#include "features/mcp_servers/settings.h"
#include "features/references/command_files.h"
#include "host/search_path.h"
#include "net/ports.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::mcp_servers {
namespace {

std::string source_of(const Server& server) { return "MCP server " + server.name; }

void refuse_if_written(const std::string& path, const plan::PartialPlan& plan) {
  if (path.empty()) return;
  throw sys::Error(
      sys::format("it uses {}, which a jailed command could change", plan.user.show(path)),
      "keep that outside the project and every --write, and name it by its full path");
}

/// The files that the server's command loads. Throws if a jailed command could have written one.
references::CommandFiles files_of(const plan::PartialPlan& plan, const Server& server) {
  references::CommandFiles files = references::files_for_command(
      plan, server.command, server.directory.empty() ? "/" : server.directory, "MCP server's file",
      {source_of(server)});
  refuse_if_written(files.writable, plan);
  return files;
}

std::vector<policy::Item> items_of(const plan::PartialPlan& plan, const Server& server) {
  const std::string source = source_of(server);
  std::vector<policy::Item> items;
  for (const auto& [name, value] : server.env) {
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

ServerCheck::ServerCheck(const plan::PartialPlan& plan) : plan_(plan), taint_(plan.paths) {
  taint_.count_earlier_grants();
}

const host::HostProgram& ServerCheck::program_of(const Server& server) {
  std::string name = server.command.front();
  if (!server.directory.empty() && name.find('/') != name.npos)
    name = plan_.user.expand(name, server.directory);
  const std::string path =
      sys::value_of(server.env.contains("PATH") ? server.env : plan_.user.environment, "PATH");
  std::optional<host::HostProgram>& program = programs_[{name, path}];
  if (!program) program = host::HostProgram::find({name}, plan_.paths, {{"PATH", path}});
  if (!program) throw sys::Error(name + " is missing");
  return *program;
}

Server ServerCheck::resolve(Server server) {
  if (!plan_.backend->can().side_jails)
    throw sys::Error("this level of isolation cannot give it a jail of its own");
  if (!server.directory.empty()) refuse_if_written(taint_.in_path(server.directory), plan_);
  const std::string start = server.directory.empty() ? plan_.paths.project() : server.directory;
  for (const auto& word : server.command) {
    if (start.empty() || word.starts_with('/') || word.find_first_of("./") == word.npos) continue;
    const std::string path = sys::join_path(start, word);
    if (sys::resolve(path).kind == sys::Resolved::Kind::file)
      refuse_if_written(taint_.in_path(path), plan_);
  }

  const host::HostProgram& program = program_of(server);
  server.command.front() = program.path();
  if (server.env.contains("PATH")) server.env["PATH"] = program.environment().at("PATH");
  sys::Environment env = server.env;
  env.insert({{"PATH", program.environment().at("PATH")}, {"HOME", plan_.user.home.real}});
  // The program has been checked, so it matters only whether it is env(1).
  const std::string starter = sys::name_of(program.path()) == "env" ? program.path() : "/";
  refuse_if_written(
      taint_.in_command(starter, {server.command.begin() + 1, server.command.end()}, env), plan_);
  // A variable that names a writable path is refused, not dropped: without one such as ALLOWED_DIR,
  // a server might allow more.
  for (const auto& [name, value] : server.env) refuse_if_written(taint_.in_text(value, env), plan_);
  return server;
}

plan::SetUp ServerCheck::preview(const Server& entry) {
  const Server server = resolve(entry);
  for (const auto& item : items_of(plan_, server)) policy::check_grant(plan_.policy, item);
  // Finding all that a program loads takes long, and an installed program lacks nothing. So unless
  // an argument is a path, that waits until the server starts.
  const auto is_path = [](const std::string& word) {
    return word.starts_with('/') || word.find(" /") != word.npos;
  };
  if (server.directory.empty() &&
      std::none_of(server.command.begin() + 1, server.command.end(), is_path))
    return {};
  plan::SetUp left_out = files_of(plan_, server).set_up;
  std::erase_if(left_out, [](const auto& item) { return !item.value.is_left_out(); });
  for (auto& [item, origin] : left_out)
    item.remedy = "grant it in a profile, and name that as mcp.profile." + server.name;
  return left_out;
}

policy::Item item_to_allow(const Server& server, const std::string& hosts) {
  return net::as_host_port(policy::option_item("network.allow", source_of(server), hosts));
}

services::ServiceRun run_of(const plan::Plan& plan, const Server& entry,
                            const sys::Strings& hosts) {
  const McpSettings& settings = plan.settings<McpSettings>();
  const Server server = ServerCheck(plan).resolve(entry);
  // It never starts in the project, from which npx, python and their like would load code.
  sys::Strings argv = {"/bin/sh", "-c", R"(cd "${0:-$HOME}" && exec "$@")", server.directory};
  sys::append(argv, server.command);
  const std::string access = entry_for(settings.project, server.name);
  const services::Service service{.name = server.name,
                                  .profile = entry_for(settings.profile, server.name),
                                  .project = access.empty() ? "none" : access};
  services::ServiceRun run = services::service_run(plan, service, argv, {});
  const std::string launcher = entry_for(settings.launchers, sys::name_of(server.command.front()));
  if (!launcher.empty()) run.request.profiles.insert(run.request.profiles.begin(), launcher);
  sys::append(run.request.options, items_of(plan, server));
  hide_writable(plan, server, run.request);
  // The server gets all its variables, including those that the session withholds from the command.
  std::erase_if(run.withheld_variables,
                [&](const auto& name) { return server.env.contains(name); });

  sys::Strings allowed = hosts;
  for (const auto& endpoint : endpoints_of(server))
    (endpoint.host.is_loopback() ? allowed : run.private_hosts).push_back(endpoint.str());
  for (const auto& known : plan.total.network.allow_private)
    run.private_hosts.push_back(known.value.str());
  for (const auto& pattern : allowed) {
    const policy::Item item = item_to_allow(server, pattern);
    if (policy::ceiling_against(plan.policy, item).empty()) run.request.options.push_back(item);
  }
  run.grants = files_of(plan, server).grants;
  for (const auto& secret : server.secrets) run.secrets.push_back({server.name, secret, ""});
  return run;
}

}  // namespace jail::mcp_servers
