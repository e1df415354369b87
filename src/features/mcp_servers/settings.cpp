#include "features/mcp_servers/settings.h"

#include <algorithm>

#include "policy/catalog.h"
#include "policy/entries.h"
#include "sys/codec.h"

namespace jail::mcp_servers {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::ValueType kSyntaxType{.choices = agent_settings::kSyntaxWords};
constexpr std::string_view kAccessWords[] = {"none", "read", "write"};
constexpr policy::ValueType kAccessType{.choices = kAccessWords};
constexpr policy::ValueType kAccessByName{
    .shape = policy::Shape::map, .syntax = "{ _server_ = _access_, ... }", .entry = &kAccessType};
constexpr policy::ValueType kProfileByName{
    .shape = policy::Shape::map, .syntax = "{ _name_ = _profile_, ... }", .entry = &types::kName};
constexpr policy::ValueType kGrantType = types::string_called("_server_=_host_");

constexpr policy::Member kFormatMembers[] = {
    {.name = "servers",
     .type = &types::kListOf<types::kSetting>,
     .required = true,
     .description = "The tables of servers by their names. Here an `argument` is an option of the "
                    "agent's that names such files."},
    {.name = "plugins",
     .type = &types::kListOf<types::kSetting>,
     .description = "The same in other people's files, whose servers get none of your variables. "
                    "Any part of a path may be a pattern, and the key \".\" is the whole file."},
    {.name = "off",
     .type = &types::kListOf<types::kSetting>,
     .description = "Lists of the names or command lines of servers that must not run."},
    {.name = "only",
     .type = &types::kListOf<types::kSetting>,
     .description = "Lists of the names or command lines of the only servers that may run."},
    {.name = "variables",
     .type = &types::kListOf<types::kSetting>,
     .description = "Tables of variables that the agent adds to its own environment."},
    {.name = "references",
     .type = &types::kListOf<kSyntaxType>,
     .description = "The references that the agent expands in a server's entry."},
    {.name = "env",
     .type = &types::kName,
     .description = "The key of a server's variables. The default is \"env\"."},
    {.name = "pass",
     .type = &types::kListOf<types::kName>,
     .description = "The keys under which a server's entry names variables of yours."},
    {.name = "urls",
     .type = &types::kListOf<types::kName>,
     .description = "The keys of a server's URL. The default is [\"url\"]."},
};
constexpr policy::ValueType kFormatType{.members = kFormatMembers};

Format format_in(In entry) {
  expect_members(entry, kFormatMembers);
  Format format;
  for (const auto& [name, list] : {std::pair("servers", &format.servers),
                                   {"plugins", &format.plugins},
                                   {"off", &format.off},
                                   {"only", &format.only},
                                   {"variables", &format.variables}}) {
    if (const policy::Value* found = entry.find(name)) {
      for (In place : found->list()) list->push_back(policy::setting(place));
    }
  }
  if (const policy::Value* references = entry.find("references")) {
    for (In word : references->list())
      format.references.push_back(
          agent_settings::Syntax(choice(word, agent_settings::kSyntaxWords)));
  }
  if (const policy::Value* env = entry.find("env")) format.env = env->string();
  if (const policy::Value* pass = entry.find("pass")) format.pass = pass->strings();
  if (const policy::Value* urls = entry.find("urls")) format.urls = urls->strings();
  return format;
}

void add_grant(In value, policy::Policy& policy) {
  const size_t equals = value.string().rfind('=');
  if (equals == std::string::npos || equals == 0)
    value.origin.fail("this names no MCP server", "write SERVER=HOST, as in github=api.github.com");
  policy::Value hosts = value;
  hosts.text.erase(0, equals + 1);
  policy.sections.edit<McpSettings>().allow[plain_name(value.text.substr(0, equals))].push_back(
      policy::host_pattern(hosts).str());
}

/// It is read each time a server starts, and a file could lie where the command can write.
std::string profile_name(In value) {
  if (value.string().empty() || policy::is_profile_path(without_nul(value)))
    value.origin.fail("a server's profile is given by its name", "see: jail profiles");
  return value.text;
}

constexpr policy::Key kKeys[] = {
    {
        .path = kAllowKey,
        .type = &types::kListOf<kGrantType>,
        .description = "Hosts that an MCP server in a jail of its own may reach. The command does "
                       "not get them.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = add_grant,
    },
    {
        .path = "mcp.project",
        .type = &kAccessByName,
        .description = "How each MCP server in a jail of its own can access the project: \"read\", "
                       "\"write\", or by default \"none\".",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              p.sections.edit<McpSettings>().project[plain_name(v.key)] =
                  kAccessWords[choice(v, kAccessWords)];
            },
    },
    {
        .path = "mcp.profile",
        .type = &kProfileByName,
        .description = "A profile for the jail of each MCP server that has its own.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              p.sections.edit<McpSettings>().profile[plain_name(v.key)] = profile_name(v);
            },
    },
    {
        .path = "mcp.launchers",
        .type = &kProfileByName,
        .description = "For each program that downloads the server that it starts, the profile "
                       "that the server's own jail needs for that.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              p.sections.edit<McpSettings>().launchers[v.key] = profile_name(v);
            },
    },
    {
        .path = "mcp.settings",
        .type = &types::kListOf<kFormatType>,
        .description = "Where and how an agent's settings describe its MCP servers. A server's "
                       "entry has the usual keys command, args, cwd, enabled and disabled.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              p.sections.edit<McpSettings>().formats.push_back(format_in(v));
            },
    },
};

constexpr policy::Option kOptions[] = {
    {"--allow-server", "NAME=HOST", kAllowKey, "Let one MCP server reach a host"},
};

}  // namespace

std::string plain_name(std::string name) {
  constexpr size_t kMaxSize = 64;
  name.resize(std::clamp<size_t>(name.size(), 1, kMaxSize));
  std::ranges::replace_if(
      name, [](char c) { return !sys::is_alphanumeric(c) && c != '-'; }, '_');
  return name;
}

std::span<const policy::Key> keys() { return kKeys; }
std::span<const policy::Option> options() { return kOptions; }

}  // namespace jail::mcp_servers
