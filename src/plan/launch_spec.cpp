#include "plan/launch_spec.h"

#include <cstdlib>
#include <map>

#include "plan/mounts.h"
#include "plan/plan.h"
#include "plan/seen_as_root.h"
#include "policy/pattern.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

constexpr const char* kHostname = "jail";

host::Ids ids_inside(const Plan& plan) {
  const host::Ids& ids = plan.user.account.ids;
  return {plan.found<SeenAsRoot>().is_wanted ? 0 : ids.uid, ids.gid};
}

/// The jail's own passwd, group, hosts and resolver files. The host's may depend on LDAP, or be
/// symlinks to paths that the jail does not have.
std::vector<Mount> etc_files(const Plan& plan) {
  const host::User& user = plan.user;
  host::Account me = user.account;
  me.ids = ids_inside(plan);
  std::string passwd = sys::format("{}:x:{}:{}:{}:{}:{}\n", me.name, me.ids.uid, me.ids.gid,
                                   me.full_name, sys::value_of(user.environment, "HOME"), me.shell);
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

sys::Environment own_variables(const Plan& plan) {
  const std::string proxy = sys::format("http://127.0.0.1:{}", policy::kProxyPort);
  const std::string direct = sys::format("localhost,127.0.0.1,::1,0.0.0.0,{}", kHostname);
  return {
      {"HOME", sys::value_of(plan.user.environment, "HOME")},
      {"USER", plan.user.account.name},
      {"LOGNAME", plan.user.account.name},
      {"PWD", plan.facts.directory},
      {"XDG_RUNTIME_DIR", runtime_directory(ids_inside(plan).uid)},
      {"JAIL_SESSION", plan.session},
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

policy::List<policy::Variable> environment_of(const Plan& plan) {
  std::map<std::string, policy::Sourced<std::string>> chosen;
  for (const auto* names : {&plan.total.env.pass, &plan.total.env.paths}) {
    for (const auto& pattern : *names) {
      for (const auto& [name, value] : plan.user.environment) {
        if (policy::matches_name(pattern.value, name)) chosen[name] = {value, pattern.origin};
      }
    }
  }
  // These are set after the passed variables, so that no wildcard can bring in the user's own proxy
  // URL and its password.
  for (const auto& [name, value] : own_variables(plan)) chosen[name] = {value, {"jail"}};
  for (const auto& [variable, origin] : plan.total.env.set) {
    chosen[variable.name] = {variable.value, origin};
  }
  for (const auto& name : plan.total.withheld_variables) {
    const auto entry = chosen.find(name);
    if (entry != chosen.end() && entry->second.value == sys::value_of(plan.user.environment, name))
      chosen.erase(entry);
  }
  // So that `jail why` and `jail host-run` can be typed inside.
  if (chosen.contains("PATH") && !plan.request.bare)
    chosen["PATH"].value += ":" + sys::parent_of(kOwnBinary);
  policy::List<policy::Variable> result;
  for (const auto& [name, entry] : chosen) result.push_back({{name, entry.value}, entry.origin});
  return result;
}

}  // namespace

std::string inside_path(std::string_view path) {
  const char* folder = std::getenv(kRunFolderVariable);
  return folder == nullptr ? std::string(path) : sys::rebase(path, kRunFolder, folder);
}

LaunchSpec make_spec(const Plan& plan) {
  LaunchSpec spec{
      .ids = ids_inside(plan),
      .host_ids = plan.facts.host_ids,
      .hostname = kHostname,
      .notified_calls = plan.total.notified_calls,
      .monitors_writes = plan.total.monitors_writes,
      .environment = environment_of(plan),
      .directory = plan.facts.directory,
      .program = plan.facts.program,
      .program_error = plan.facts.program_error,
      .argv = plan.total.argv,
  };
  if (const policy::Syscalls& calls = plan.total.syscalls;
      !calls.allow.empty() || !calls.deny.empty())
    spec.syscalls = policy::syscall_rules(calls);

  std::vector<Mount> files = etc_files(plan);
  for (const auto& [file, origin] : plan.total.files)
    files.push_back({Mount::Kind::file, file.path, file.content, false, origin});
  plan_mounts(plan, std::move(files), spec);
  plan.backend->adapt(plan, spec);
  return spec;
}

}  // namespace jail::plan
