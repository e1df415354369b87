#include "plan/explanation.h"

#include "feature_table.h"
#include "plan/plan.h"
#include "sys/format.h"

namespace jail::plan {
namespace {

using Kind = Mount::Kind;

template <class T, class Show>
void add(Rows& rows, const char* kind, const policy::List<T>& list, Show show) {
  for (const auto& entry : list) rows.push_back({kind, show(entry.value), entry.origin.str()});
}

std::string as_is(const std::string& text) { return text; }

const char* access_of(const Mount& mount) {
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

Rows file_rows(const Plan& plan) {
  Rows rows;
  for (const auto& mount : plan.spec.mounts) {
    if (const char* access = access_of(mount))
      rows.push_back({access, mount.target, mount.origin.str()});
  }
  const policy::Rules& rules = plan.total;
  const auto in_home = [&](const std::string& path) { return plan.user.expand(path, ""); };
  add(rows, "copy", rules.home.seed, in_home);
  add(rows, "copy", rules.home.json, [&](const auto& seed) { return in_home(seed.path); });
  add(rows, "copy", rules.home.made, [&](const auto& file) { return in_home(file.path); });
  add(rows, "hide", rules.filesystem.hide, as_is);
  add(rows, "unhide", rules.filesystem.unhide, as_is);
  if (plan.project) add(rows, "guard", rules.filesystem.guard, as_is);
  if (plan.project) add(rows, "unguard", rules.filesystem.unguard, as_is);
  return rows;
}

Rows network_rows(const policy::Network& network) {
  if (network.offline.value) return {{"offline", "*", network.offline.origin.str()}};
  Rows rows;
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

Rows variable_rows(const Plan& plan) {
  Rows rows;
  for (const auto& [variable, origin] : plan.spec.environment) {
    // Values are left out: some are keys, and this output gets pasted into bug reports.
    const bool passed = sys::value_of(plan.user.environment, variable.name) == variable.value;
    rows.push_back({passed ? "pass" : "set", variable.name, origin.str()});
  }
  return rows;
}

Rows set_up_rows(const SetUp& set_up) {
  Rows rows;
  for (const auto& [item, origin] : set_up) {
    rows.push_back({item.is_left_out() ? "left out" : "arrives", item.kind + " " + item.describe(),
                    origin.str()});
  }
  return rows;
}

}  // namespace

Explanation::Explanation(const Plan& plan) {
  under({"isolation", "Isolation"}) = plan.backend->explain(plan);
  under({"files", "Files", "access", "path"}) = file_rows(plan);
  under({"network", "Network", "rule", "host"}) = network_rows(plan.total.network);
  under({"env", "Variables", "rule", "name"}) = variable_rows(plan);
  under({"set_up", "Your set-up", "state", "item"}) = set_up_rows(plan.total.set_up);
  for (const Feature* feature : features()) {
    if (feature->explain != nullptr) feature->explain(plan, *this);
  }

  Rows& calls = under({"syscalls", "System calls, beyond the default filter", "rule", "name"});
  add(calls, "allow", plan.total.syscalls.allow, as_is);
  add(calls, "deny", plan.total.syscalls.deny, as_is);
  const policy::Policy& policy = plan.policy;
  Rows& terminal = under({"terminal", "Terminal", "rule", "name"});
  if (policy.clipboard.value)
    terminal.push_back({"allow", "clipboard", policy.clipboard.origin.str()});
  add(under({"ignored", "Ignored until `jail trust`", "reason", "setting"}), "untrusted",
      policy.ignored, as_is);
  Rows& org = under({"org", "Org policy"});
  for (const auto& file : policy.org_files) org.push_back({"file", file, ""});
  add(org, "dropped", plan.dropped, as_is);
}

Rows& Explanation::under(const Heading& heading) {
  for (Section& section : sections_) {
    if (section.heading.key == heading.key) return section.rows;
  }
  return sections_.emplace_back(Section{heading}).rows;
}

}  // namespace jail::plan
