#include "plan/launch_spec.h"

#include <map>

#include "plan/mounts.h"
#include "policy/pattern.h"
#include "sandbox/landlock_only/spec.h"
#include "sys/format.h"

namespace jail::plan {
namespace {

constexpr const char* kHostname = "jail";

/// The jail's own name databases. The host's may need LDAP, or be links to places that are absent.
std::vector<Mount> etc_files(const Facts& facts) {
  const host::Account& me = facts.account;
  std::string passwd =
      sys::format("{}:x:{}:{}:{}:{}:{}\n", me.name, me.ids.uid, me.ids.gid, me.full_name,
                  sys::value_of(facts.environment, "HOME"), me.shell);
  std::string group = sys::format("{}:x:{}:\n", me.group, me.ids.gid);
  if (me.ids.uid != 0) passwd += "root:x:0:0:root:/root:/usr/sbin/nologin\n";
  if (me.ids.gid != 0) group += "root:x:0:\n";
  passwd += "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n";
  group += "nogroup:x:65534:\n";

  const auto file = [](const char* path, std::string content) {
    return Mount{Mount::Kind::file, path, std::move(content), false, {"jail"}};
  };
  return {
      file("/etc/passwd", passwd),
      file("/etc/group", group),
      file("/etc/hosts", sys::format("127.0.0.1 localhost {}\n::1 localhost\n", kHostname)),
      file("/etc/resolv.conf", sys::format("nameserver {}\nsearch .\n", policy::kResolverAddress)),
      file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"),
  };
}

sys::Environment own_variables(const Facts& facts) {
  const std::string proxy = sys::format("http://127.0.0.1:{}", policy::kProxyPort);
  const std::string direct = sys::format("localhost,127.0.0.1,::1,0.0.0.0,{}", kHostname);
  return {
      {"HOME", sys::value_of(facts.environment, "HOME")},
      {"USER", facts.account.name},
      {"LOGNAME", facts.account.name},
      {"PWD", facts.directory},
      {"XDG_RUNTIME_DIR", runtime_directory(facts.account.ids.uid)},
      {"JAIL_SESSION", facts.session},
      {"HTTP_PROXY", proxy},
      {"http_proxy", proxy},
      {"HTTPS_PROXY", proxy},
      {"https_proxy", proxy},
      {"ALL_PROXY", proxy},
      {"all_proxy", proxy},
      {"NO_PROXY", direct},
      {"no_proxy", direct},
  };
}

policy::List<policy::Variable> environment_of(const policy::Policy& policy, const Facts& facts) {
  std::map<std::string, policy::Sourced<std::string>> chosen;
  for (const auto* names : {&policy.env.pass, &policy.env.paths}) {
    for (const auto& pattern : *names) {
      for (const auto& [name, value] : facts.environment) {
        if (policy::matches_name(pattern.value, name)) chosen[name] = {value, pattern.origin};
      }
    }
  }
  // After the passed ones, so that no wildcard brings in the host's proxy and its password.
  for (const auto& [name, value] : own_variables(facts)) chosen[name] = {value, {"jail"}};
  for (const auto& [variable, origin] : policy.env.set) {
    chosen[variable.name] = {variable.value, origin};
  }
  policy::List<policy::Variable> result;
  for (const auto& [name, entry] : chosen) result.push_back({{name, entry.value}, entry.origin});
  return result;
}

}  // namespace

LaunchSpec make_spec(const policy::Policy& policy, const Facts& facts) {
  LaunchSpec spec{
      .ids = facts.account.ids,
      .host_ids = facts.host_ids,
      .hostname = kHostname,
      .environment = environment_of(policy, facts),
      .directory = facts.directory,
      .program = facts.program,
      .program_error = facts.program_error,
      .argv = {facts.argv.front()},
      .isolation = policy.isolation.value,
  };
  for (const auto& argument : policy.args) spec.argv.push_back(argument.value);
  spec.argv.insert(spec.argv.end(), facts.argv.begin() + 1, facts.argv.end());
  if (!policy.syscalls.allow.empty() || !policy.syscalls.deny.empty()) {
    spec.syscalls = policy::syscall_rules(policy.syscalls);
  }
  // An overlay cannot rename every folder by itself.
  if (!facts.layers.empty() && facts.layers.front().is_overlay)
    spec.notified_calls = {"rename", "renameat", "renameat2"};
  std::vector<Mount> files = etc_files(facts);
  for (const auto& [file, origin] : policy.provided)
    files.push_back({Mount::Kind::file, file.path, file.content, false, origin});
  plan_mounts(policy, facts, std::move(files), spec);
  if (spec.is_landlock()) sandbox::plan_without_mounts(policy, facts, spec);
  return spec;
}

}  // namespace jail::plan
