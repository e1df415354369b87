// The profile keys that belong to no feature.
#include "policy/entries.h"
#include "policy/install_hint.h"
#include "policy/key_table.h"
#include "policy/secret_text.h"
#include "sys/format.h"

namespace jail::policy {
namespace {

using In = const Value&;

bool if_read(In value) { return project_mode(value) == ProjectMode::read; }

bool if_draft_of_writable(In value, const Policy& policy) {
  return project_mode(value) == ProjectMode::draft &&
         policy.project_mode.value != ProjectMode::read;
}

Isolation isolation_level(In value) {
  if (value.string() == "full") return Isolation::full;
  if (value.string() == "landlock") return Isolation::landlock;
  if (value.string() == "gvisor") return Isolation::gvisor;
  value.origin.fail(sys::format("\"{}\" is not a level of isolation", value.text),
                    R"(write "full", "gvisor" or "landlock")");
}

/// "gvisor" is not only tighter, since jail then cannot log the programs that the command runs.
bool if_full_for_no_more(In value, const Policy& policy) {
  return isolation_level(value) == Isolation::full && policy.isolation.value != Isolation::gvisor;
}

void go_offline(In value, Policy& policy) {
  // Being offline beats an allow in any layer, so a later `false` does not undo it.
  if (value.boolean()) put(policy.rules.network.offline, value, flag);
}

constexpr Bound kHosts{.match = Bound::Match::host, .kept_if_built_in = true};
constexpr Bound kWebHosts{
    .match = Bound::Match::host, .kept_if_built_in = true, .ports = {80, 443}};
constexpr Bound kPublishedPorts{.match = Bound::Match::published, .kept_if_built_in = true};

constexpr Bound path_within(std::string_view wider) {
  return {.match = Bound::Match::path, .kept_if_built_in = true, .wider = wider};
}

constexpr std::string_view kIsolationWords[] = {"full", "gvisor", "landlock"};
constexpr ValueType kIsolationType{.choices = kIsolationWords};

constexpr std::string_view kProjectModeWords[] = {"write", "read", "draft"};
constexpr ValueType kProjectModeType{.choices = kProjectModeWords};

constexpr ValueType kSchemaVersion{.syntax = "1", .schema = R"({"const": 1})"};
constexpr ValueType kProfileReference = types::string_called("_name_ or _file_");
constexpr ValueType kPatternOrPath = types::string_called("_pattern_ or _path_");
constexpr ValueType kPublishedPortType{.syntax = R"(_port_ or "_hostport_:_port_")",
                                       .schema = types::kPort.schema};
constexpr ValueType kRelocations{
    .shape = Shape::map, .syntax = "{ _home-path_ = _path_, ... }", .entry = &types::kPath};

template <List<std::string> TextPatterns::*list>
void add_text_pattern(const Value& value, Policy& policy) {
  if (without_nul(value).empty()) value.origin.fail("the text is empty", "remove it");
  add(policy.sections.edit<TextPatterns>().*list, value, text);
}

// The first four keys describe the profile itself. Their rows only check them, and layers.cpp and
// catalog.cpp act on them.
constexpr Key kKeys[] = {
    {
        .path = "schema",
        .type = &kSchemaVersion,
        .description = "The version of the profile format.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy&) { check_schema(v); },
    },
    {
        .path = "description",
        .type = &types::kText,
        .description = "A summary of the profile, which `jail profiles list` shows.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy&) { text(v); },
    },
    {
        .path = "extends",
        .type = &types::kListOf<kProfileReference>,
        .description = "Profiles that are applied before this one. A file's path is relative to "
                       "this profile's folder. A .jail.toml can extend profiles only by name.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy&) { text(v); },
    },
    {
        .path = "command.names",
        .type = &types::kListOf<types::kName>,
        .description =
            "The profile is chosen for these commands, and the private home is named after the "
            "profile. In a .jail.toml, this key only limits which commands get `command.args`.",
        .tightens = always,
        .bound = kKept,
        .merge = [](In v, Policy&) { command_name(v); },
    },
    {
        .path = "isolation",
        .type = &kIsolationType,
        .description = "The level of isolation; see ISOLATION in jail(1). An org ceiling admits "
                       "\"landlock\" only by naming it, and demands \"gvisor\" by naming that.",
        .tightens = never,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { put(p.isolation, v, isolation_level); },
        .lowers = if_full_for_no_more,
    },
    {
        .path = "command.install",
        .type = &types::kText,
        .description = "How to install the command, which jail prints if it is not found.",
        .tightens = never,
        .bound = kKeptChoice,
        .merge = [](In v, Policy& p) { p.sections.edit<InstallHint>().text = text(v); },
    },
    {
        .path = "command.args",
        .type = &types::kListOf<types::kText>,
        .description = "Arguments that are put in front of your own. If the profile has "
                       "`command.names`, only those commands get them.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.args, v, text); },
    },
    {
        .path = "filesystem.project",
        .type = &kProjectModeType,
        .description = "How the command can access the project. A draft is a copy-on-write view of "
                       "it. The default is \"write\".",
        .tightens = if_read,
        .bound = kKeptChoice,
        .merge = [](In v, Policy& p) { put(p.project_mode, v, project_mode); },
        .lowers = if_draft_of_writable,
    },
    {
        .path = "filesystem.read",
        .type = &types::kListOf<types::kPath>,
        .description = "Files and folders that the command can read. Each must exist.",
        .tightens = never,
        .bound = path_within("filesystem.write"),
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.read, v, path); },
    },
    {
        .path = "filesystem.read_if_present",
        .type = &types::kListOf<types::kPath>,
        .description = "Like `filesystem.read`, but a path that does not exist is skipped.",
        .tightens = never,
        .bound = path_within("filesystem.read"),
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.read_if_present, v, path); },
    },
    {
        .path = "filesystem.write",
        .type = &types::kListOf<types::kPath>,
        .description = "Files and folders that the command can read and write. Each must exist.",
        .tightens = never,
        .bound = kKeptPath,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.write, v, path); },
    },
    {
        .path = "filesystem.hide",
        .type = &types::kListOf<kPatternOrPath>,
        .description = "Files and folders that the command cannot read. An entry that starts with "
                       "/ matches both from the project's root and as an absolute path.",
        .tightens = always,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.hide, v, path_pattern); },
    },
    {
        .path = "filesystem.unhide",
        .type = &types::kListOf<kPatternOrPath>,
        .description =
            "Exceptions to `filesystem.hide`, and to the secrets that are hidden by default.",
        .tightens = never,
        .bound = kKeptPattern,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.unhide, v, path_pattern); },
    },
    {
        .path = "filesystem.sockets",
        .type = &types::kListOf<types::kPath>,
        .description = "Unix sockets on your machine that the command can connect to, listed one "
                       "by one. Jail warns about Docker's socket, and about others that let the "
                       "command act outside the jail.",
        .tightens = never,
        .bound = {.match = Bound::Match::path},
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.sockets, v, path); },
    },
    {
        .path = "filesystem.build_folders",
        .type = &types::kListOf<types::kName>,
        .description = "Names of folders, such as node_modules, that tools fill. "
                       "New guarded files in them are held without being named at exit, and the "
                       "log leaves out the files in them.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.search_skip, v, text); },
    },
    {
        .path = "secrets.private_keys",
        .type = &types::kListOf<types::kText>,
        .description =
            "Texts that a private key starts with, such as the first line of its PEM form. Jail "
            "looks for what the keys under `secrets` describe in small untracked files, in the "
            "agent's settings and in the arguments that it logs.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::private_keys>,
    },
    {
        .path = "secrets.tokens",
        .type = &types::kListOf<types::kText>,
        .description = "Prefixes of tokens, such as ghp_. At least 16 characters that look "
                       "generated must follow.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::tokens>,
    },
    {
        .path = "secrets.names",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Names of keys, variables, headers and options whose literal value is a secret. A "
            "pattern is matched against the name in snake case, so api_key covers apiKey and "
            "--api-key. One that ends in a capital is matched against the name as it is written.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::names>,
    },
    {
        .path = "secrets.random_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Like `secrets.names`, but only a value that looks generated is a secret.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::random_names>,
    },
    {
        .path = "secrets.not_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Exceptions to `secrets.names` and `secrets.random_names`.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::not_names>,
    },
    {
        .path = "secrets.not_values",
        .type = &types::kListOf<types::kPattern>,
        .description = "Values, in lower case, that only stand in for a secret, such as changeme.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::not_values>,
    },
    {
        .path = "home.ephemeral",
        .type = &types::kBoolean,
        .description = "Delete the private home when the run ends.",
        .tightens = if_true,
        .bound = kKeptChoice,
        .merge = [](In v, Policy& p) { put(p.ephemeral_home, v, flag); },
    },
    {
        .path = "home.show",
        .type = &types::kListOf<types::kHomePath>,
        .description = "Files and folders of your home that appear read-only in the private home, "
                       "if they exist.",
        .tightens = never,
        .bound = kKeptPath,
        .merge = [](In v, Policy& p) { add(p.rules.home.show, v, home_path); },
    },
    {
        .path = "home.relocated",
        .type = &kRelocations,
        .description =
            "Maps a default location in the private home to where your machine keeps those files, "
            "as in \"~/.acme\" = \"$ACME_HOME\". An entry applies only if its variable is set.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.home.relocated, v, relocation); },
    },
    {
        .path = "network.offline",
        .type = &types::kBoolean,
        .description = "Refuse every connection out of the jail, even to `network.host_ports`. A "
                       "later false does not undo it.",
        .tightens = always,
        .bound = kChecked,
        .merge = go_offline,
    },
    {
        .path = "network.allow",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts that the command may connect to. An entry without a port allows "
                       "ports 80 and 443.",
        .tightens = never,
        .bound = kWebHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.allow, v, host_pattern); },
    },
    {
        .path = "network.deny",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts that are refused, even if another entry allows them. An entry "
                       "without a port denies every port.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { add(p.rules.network.deny, v, host_pattern); },
    },
    {
        .path = "network.allow_private",
        .type = &types::kListOf<types::kHost>,
        .description = "Names that may resolve to private or loopback addresses. This key allows "
                       "no connection by itself.",
        .tightens = never,
        .bound = kHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.allow_private, v, host_pattern); },
    },
    {
        .path = "network.quiet",
        .type = &types::kListOf<types::kHost>,
        .description = "Hosts whose refused connections are left out of the summary at exit.",
        .tightens = never,
        .bound = kHosts,
        .merge = [](In v, Policy& p) { add(p.rules.network.quiet, v, host_pattern); },
    },
    {
        .path = "network.publish",
        .type = &types::kListOf<kPublishedPortType>,
        .description = "Ports inside the jail that appear on the loopback interface of your "
                       "machine. \"HOSTPORT:PORT\" publishes PORT under another number.",
        .tightens = never,
        .bound = kPublishedPorts,
        .merge = [](In v, Policy& p) { add(p.rules.network.publish, v, published_port); },
    },
    {
        .path = "network.host_ports",
        .type = &types::kListOf<types::kPort>,
        .description = "Loopback ports of your machine that appear on localhost inside the jail.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.network.host_ports, v, port); },
    },
    {
        .path = "env.pass",
        .type = &types::kListOf<types::kName>,
        .description = "Your environment variables that the command gets. A name may contain the "
                       "wildcards * and ?.",
        .tightens = never,
        .bound = kKeptName,
        .merge = [](In v, Policy& p) { add(p.rules.env.pass, v, variable_pattern); },
    },
    {
        .path = "env.set",
        .type = &types::kVariables,
        .description = "Environment variables to set for the command.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.env.set, v, variable); },
    },
    {
        .path = "env.paths",
        .type = &types::kListOf<types::kName>,
        .description = "Environment variables that the command gets, along with read-only access "
                       "to the files that they name.",
        .tightens = never,
        .bound = kKeptName,
        .merge = [](In v, Policy& p) { add(p.rules.env.paths, v, variable_name); },
    },
    {
        .path = "syscalls.allow",
        .type = &types::kListOf<types::kName>,
        .description = "System calls to add to the default allowlist. Calls that make mounts or "
                       "enter namespaces cannot be allowed.",
        .tightens = never,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { add(p.rules.syscalls.allow, v, allowed_syscall); },
    },
    {
        .path = "syscalls.deny",
        .type = &types::kListOf<types::kName>,
        .description = "System calls to remove from the allowlist. This key wins over "
                       "`syscalls.allow`. You cannot deny execve.",
        .tightens = always,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { add(p.rules.syscalls.deny, v, denied_syscall); },
    },
    {
        .path = "terminal.clipboard",
        .type = &types::kBoolean,
        .description = "Let the command read and set the clipboard (OSC 52).",
        .tightens = if_false,
        .bound = kChecked,
        .merge = [](In v, Policy& p) { put(p.clipboard, v, flag); },
    },
};

}  // namespace

std::span<const Key> core_keys() { return kKeys; }

}  // namespace jail::policy
