// What the level `landlock` adds to a policy and its facts, and what it says of itself.
#include <fcntl.h>

#include "features/changes/held.h"
#include "git/keys.h"
#include "host/state.h"
#include "sandbox/landlock.h"
#include "sandbox/landlock_only/run.h"
#include "sandbox/landlock_only/spec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::sandbox {
namespace {

/// With mounts, the command gets a copy of this file without them.
std::string git_config_with_credentials(const plan::Plan& plan) {
  if (!plan.project || !plan.project->repository) return "";
  std::string file = plan.project->repository->common_dir + "/config";
  const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
  return git::config_without_credentials(text) != text ? file : "";
}

policy::List<std::string> readable_secrets(const plan::Plan& plan) {
  policy::List<std::string> paths = plan.spec.not_hidden;
  if (std::string file = git_config_with_credentials(plan); !file.empty())
    paths.push_back({std::move(file), {"git"}});
  return paths;
}

}  // namespace

void prepare_landlock(policy::Policy& policy, const host::HostPaths& host_paths) {
  if (!policy.is_landlock()) return;
  check_for_landlock(policy);
  policy.offers_secrets = false;
  // What cannot be made read-only is put back at exit.
  for (const auto& file : policy.profile_files) {
    const sys::Resolved path = sys::resolve(file);
    if (!host_paths.project().empty() && sys::is_within(path.real, host_paths.project())) {
      policy.filesystem.guard.push_back(
          {literal_guard(path.real, host_paths.project()), {"a profile in use"}});
    }
  }
}

void fit_facts_to_landlock(plan::Plan& plan) {
  const std::string folder = host::scratch_folder(plan.user);
  // It goes into scripts, PATH and the addresses of Unix sockets.
  constexpr size_t kMaxLength = 72;
  if (folder.size() > kMaxLength || folder != sys::printable(folder) ||
      folder.find_first_of(" \"'`$\\:;&|<>()#*?%") != std::string::npos) {
    throw sys::Error(sys::format("--isolation landlock cannot keep its sockets in {}", folder),
                     "set XDG_STATE_HOME to a short path without spaces or quotes");
  }
  plan.facts.scratch = sys::join_path(folder, plan.facts.session);
  if (plan.facts.overrides_owner)
    plan.policy.git_config.push_back({{"safe.directory", plan.paths.project()}, {"jail"}});
}

supervisor::Explanation explain_isolation(const plan::Plan& plan) {
  const auto& [level, origin] = plan.policy.isolation;
  if (!plan.policy.is_landlock()) return {};
  supervisor::Explanation rows = {
      {name_of(level), sys::format("weaker than full; ABI {}", landlock_abi()), origin.str()}};
  for (const auto& [path, rule] : readable_secrets(plan))
    rows.push_back({"not hidden", path, rule.str()});
  for (const auto& [path, rule] : plan.spec.not_protected)
    rows.push_back({"not read-only", path, rule.str()});
  return rows;
}

void announce_landlock(const plan::Plan& plan) {
  // A profile's choice is said even under -q.
  const bool typed = plan.policy.isolation.origin.line == 0;
  if (typed && plan.request.verbosity == plan::Verbosity::quiet) return;
  sys::Strings details;
  const auto add = [&](const char* what, const policy::List<std::string>& paths) {
    sys::Strings names;
    for (const auto& [path, origin] : paths) {
      const bool inside = plan.project && sys::is_within(path, plan.paths.project());
      names.push_back(inside ? sys::relative_to(path, plan.paths.project()) : plan.user.show(path));
    }
    if (!names.empty()) details.push_back(what + changes::abridged_list(names));
  };
  add("the command can read these secrets: ", readable_secrets(plan));
  add("the command can change: ", plan.spec.not_protected);
  const int abi = landlock_abi();
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("isolation is landlock (ABI {}), which is weaker than full{}; see "
                  "ISOLATION in jail(1)",
                  abi,
                  abi < kAbiScopesSignals ? ", and lets the command signal your processes" : ""),
      details);
}

}  // namespace jail::sandbox
