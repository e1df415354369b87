// The profile keys that belong to no feature, apart from those for files and the network. The
// supervisor runs their functions on values that may come from an untrusted project.
#include "policy/entries.h"
#include "policy/install_hint.h"
#include "policy/key_table.h"
#include "sys/format.h"

namespace jail::policy {
namespace {

using In = const Value&;

Isolation isolation_level(In value) {
  if (value.string() == "full") return Isolation::full;
  if (value.string() == "landlock") return Isolation::landlock;
  if (value.string() == "gvisor") return Isolation::gvisor;
  value.origin.fail(sys::format("\"{}\" is not a level of isolation", value.text),
                    R"(write "full", "gvisor" or "landlock")");
}

/// An untrusted project may ask for "full" in place of "landlock". It may not choose "gvisor",
/// under which jail cannot log the programs that the command runs.
bool if_full_unless_gvisor(In value, const Policy& policy) {
  return isolation_level(value) == Isolation::full && policy.isolation.value != Isolation::gvisor;
}

constexpr std::string_view kIsolationWords[] = {"full", "gvisor", "landlock"};
constexpr ValueType kIsolationType{.choices = kIsolationWords};

constexpr ValueType kSchemaVersion{.syntax = "1", .schema = R"({"const": 1})"};
constexpr ValueType kProfileReference = types::string_called("_name_ or _file_");

// The first four keys describe the profile itself. Their rows only check them, and layers.cpp and
// catalog.cpp act on them.
constexpr Key kProfileKeys[] = {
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
        .lowers = if_full_unless_gvisor,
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
};

constexpr Key kProcessKeys[] = {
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

std::vector<Key> core_keys() {
  std::vector<Key> keys;
  for (const auto rows : std::initializer_list<std::span<const Key>>{kProfileKeys, file_keys(),
                                                                     network_keys(), kProcessKeys})
    keys.insert(keys.end(), rows.begin(), rows.end());
  return keys;
}

}  // namespace jail::policy
