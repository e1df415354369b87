#include "supervisor/explanation.h"

#include "sys/format.h"

namespace jail::supervisor {
namespace {

using Kind = plan::Mount::Kind;

using Row = Explained;

template <class T, class Show>
void add(std::vector<Row>& rows, const char* kind, const policy::List<T>& list, Show show) {
  for (const auto& entry : list) rows.push_back({kind, show(entry.value), entry.origin.str()});
}

std::string as_is(const std::string& text) { return text; }

const char* access_of(const plan::Mount& mount) {
  switch (mount.kind) {
    case Kind::bind:
      return mount.writable ? "write" : "read";
    case Kind::protect:
      return "read";
    case Kind::socket:
      return "socket";
    case Kind::hide:
      return "hidden";
    case Kind::home:
      return "private";
    case Kind::tmpfs:
      return mount.writable ? "private" : nullptr;
    case Kind::device:
      if (mount.source != mount.target) return "empty";
      return mount.origin.line != 0 ? "device" : nullptr;
    default:
      return nullptr;
  }
}

std::vector<Row> file_rows(const plan::Plan& plan) {
  std::vector<Row> rows;
  for (const auto& mount : plan.spec.mounts) {
    if (const char* access = access_of(mount))
      rows.push_back({access, mount.target, mount.origin.str()});
  }
  const policy::Policy& policy = plan.policy;
  const auto in_home = [&](const std::string& path) { return plan.user.expand(path, ""); };
  add(rows, "copy", policy.home.seed, in_home);
  add(rows, "copy", policy.home.json, [&](const auto& seed) { return in_home(seed.path); });
  add(rows, "copy", policy.home.made, [&](const auto& file) { return in_home(file.path); });
  add(rows, "hide", policy.filesystem.hide, as_is);
  add(rows, "unhide", policy.filesystem.unhide, as_is);
  if (plan.project) add(rows, "guard", policy.filesystem.guard, as_is);
  if (plan.project) add(rows, "unguard", policy.filesystem.unguard, as_is);
  return rows;
}

std::vector<Row> network_rows(const policy::Network& network) {
  if (network.offline.value) return {{"offline", "*", network.offline.origin.str()}};
  std::vector<Row> rows;
  const auto host = [](const policy::HostPattern& pattern) { return pattern.str(); };
  add(rows, "allow", network.allow, host);
  add(rows, "deny", network.deny, host);
  add(rows, "allow_private", network.allow_private, host);
  add(rows, "host_port", network.host_ports,
      [](uint16_t port) { return sys::format("localhost:{}", port); });
  add(rows, "publish", network.publish,
      [](auto port) { return sys::format("{}:{}", port.host_port, port.jail_port); });
  return rows;
}

}  // namespace

std::vector<Section> explain(const plan::Plan& plan) {
  const policy::Policy& policy = plan.policy;
  std::vector<Row> variables;
  for (const auto& [variable, origin] : plan.spec.environment) {
    // Values are left out: some are keys, and this output gets pasted into bug reports.
    const bool passed = sys::value_of(plan.user.environment, variable.name) == variable.value;
    variables.push_back({passed ? "pass" : "set", variable.name, origin.str()});
  }
  std::vector<Row> calls;
  add(calls, "allow", policy.syscalls.allow, as_is);
  add(calls, "deny", policy.syscalls.deny, as_is);
  std::vector<Row> terminal;
  if (policy.clipboard.value)
    terminal.push_back({"allow", "clipboard", policy.clipboard.origin.str()});
  std::vector<Row> ignored;
  add(ignored, "untrusted", policy.ignored, as_is);
  std::vector<Row> org;
  for (const auto& file : policy.org_files) org.push_back({"file", file, ""});
  add(org, "dropped", policy.dropped, as_is);
  std::vector<Row> log;
  if (!policy.audit.is_on()) log.push_back({"off", "", policy.audit.enabled.origin.str()});
  if (policy.audit.required.value)
    log.push_back({"required", "", policy.audit.required.origin.str()});
  if (!policy.audit.programs.value)
    log.push_back({"without", "programs", policy.audit.programs.origin.str()});
  if (policy.audit.files.value) log.push_back({"with", "files", policy.audit.files.origin.str()});
  if (const auto& [socket, origin] = policy.audit.syslog; !socket.empty())
    log.push_back({"syslog", socket, origin.str()});
  return {
      {"isolation", "Isolation", "kind", "detail", sandbox::explain_isolation(plan)},
      {"files", "Files", "access", "path", file_rows(plan)},
      {"network", "Network", "rule", "host", network_rows(policy.network)},
      {"env", "Variables", "rule", "name", variables},
      {"credentials", "Credentials and requests", "kind", "detail",
       credentials::explain_broker(plan)},
      {"ssh", "ssh agent", "kind", "detail", ssh::explain_ssh(plan)},
      {"login", "Browser login", "kind", "host", login::explain_login(plan)},
      {"beside", "Services and host commands", "kind", "detail", services::explain_beside(plan)},
      {"limits", "Limits", "limit", "detail", limits::explain_limits(plan)},
      {"syscalls", "System calls, beyond the default filter", "rule", "name", calls},
      {"terminal", "Terminal", "rule", "name", terminal},
      {"ignored", "Ignored until `jail trust`", "reason", "setting", ignored},
      {"audit", "Audit log", "kind", "detail", log},
      {"org", "Org policy", "kind", "detail", org},
  };
}

}  // namespace jail::supervisor
