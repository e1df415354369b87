#include "policy/entries.h"
#include "policy/key_table.h"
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
  value.origin.fail(sys::format("\"{}\" is no level of isolation", value.text),
                    R"(write "full" or "landlock")");
}

bool if_full(In value) { return isolation_level(value) == Isolation::full; }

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

// The first four shape the layers themselves, so layers.cpp gives them their effect.
// clang-format off
constexpr Key kKeys[] = {
    {"schema", Shape::scalar, always, kChecked,
     [](In v, Policy&) { check_schema(v); }},
    {"description", Shape::scalar, always, kChecked,
     [](In v, Policy&) { text(v); }},
    {"extends", Shape::list, always, kChecked,
     [](In v, Policy&) { text(v); }},
    {"command.names", Shape::list, always, kKept,
     [](In v, Policy&) { command_name(v); }},
    {"isolation", Shape::scalar, if_full, kChecked,
     [](In v, Policy& p) { put(p.isolation, v, isolation_level); }},
    {"command.args", Shape::list, never, kKept,
     [](In v, Policy& p) { add(p.args, v, text); }},
    {"filesystem.project", Shape::scalar, if_read, kKeptChoice,
     [](In v, Policy& p) { put(p.project_mode, v, project_mode); }, if_draft_of_writable},
    {"filesystem.read", Shape::list, never, path_within("filesystem.write"),
     [](In v, Policy& p) { add(p.rules.filesystem.read, v, path); }},
    {"filesystem.read_if_present", Shape::list, never, path_within("filesystem.read"),
     [](In v, Policy& p) { add(p.rules.filesystem.read_if_present, v, path); }},
    {"filesystem.write", Shape::list, never, kKeptPath,
     [](In v, Policy& p) { add(p.rules.filesystem.write, v, path); }},
    {"filesystem.hide", Shape::list, always, kKept,
     [](In v, Policy& p) { add(p.rules.filesystem.hide, v, path_pattern); }},
    {"filesystem.unhide", Shape::list, never, kKeptPattern,
     [](In v, Policy& p) { add(p.rules.filesystem.unhide, v, path_pattern); }},
    {"filesystem.sockets", Shape::list, never, {.match = Bound::Match::path},
     [](In v, Policy& p) { add(p.rules.filesystem.sockets, v, path); }},
    {"filesystem.search_skip", Shape::list, never, kKept,
     [](In v, Policy& p) { add(p.rules.filesystem.search_skip, v, text); }},
    {"home.ephemeral", Shape::scalar, if_true, kKeptChoice,
     [](In v, Policy& p) { put(p.ephemeral_home, v, flag); }},
    {"home.show", Shape::list, never, kKeptPath,
     [](In v, Policy& p) { add(p.rules.home.show, v, home_path); }},
    {"home.relocated", Shape::map, never, kKept,
     [](In v, Policy& p) { add(p.rules.home.relocated, v, relocation); }},
    {"network.offline", Shape::scalar, always, kChecked,
     go_offline},
    {"network.allow", Shape::list, never, kWebHosts,
     [](In v, Policy& p) { add(p.rules.network.allow, v, host_pattern); }},
    {"network.deny", Shape::list, always, kChecked,
     [](In v, Policy& p) { add(p.rules.network.deny, v, host_pattern); }},
    {"network.allow_private", Shape::list, never, kHosts,
     [](In v, Policy& p) { add(p.rules.network.allow_private, v, host_pattern); }},
    {"network.quiet", Shape::list, never, kHosts,
     [](In v, Policy& p) { add(p.rules.network.quiet, v, host_pattern); }},
    {"network.publish", Shape::list, never, kPublishedPorts,
     [](In v, Policy& p) { add(p.rules.network.publish, v, published_port); }},
    {"network.host_ports", Shape::list, never, kKept,
     [](In v, Policy& p) { add(p.rules.network.host_ports, v, port); }},
    {"env.pass", Shape::list, never, kKeptName,
     [](In v, Policy& p) { add(p.rules.env.pass, v, variable_pattern); }},
    {"env.set", Shape::map, never, kKept,
     [](In v, Policy& p) { add(p.rules.env.set, v, variable); }},
    {"env.paths", Shape::list, never, kKeptName,
     [](In v, Policy& p) { add(p.rules.env.paths, v, variable_name); }},
    {"syscalls.allow", Shape::list, never, kChecked,
     [](In v, Policy& p) { add(p.rules.syscalls.allow, v, allowed_syscall); }},
    {"syscalls.deny", Shape::list, always, kChecked,
     [](In v, Policy& p) { add(p.rules.syscalls.deny, v, denied_syscall); }},
    {"terminal.clipboard", Shape::scalar, if_false, kChecked,
     [](In v, Policy& p) { put(p.clipboard, v, flag); }},
};
// clang-format on

}  // namespace

std::span<const Key> core_keys() { return kKeys; }

}  // namespace jail::policy
