#include "plan/plan.h"

#include <fcntl.h>

#include "features/agent_settings/follow.h"
#include "features/approvals/image_paste.h"
#include "features/briefing/feature.h"
#include "features/changes/guard/ledger.h"
#include "features/explain/access_trace.h"
#include "features/git_settings/feature.h"
#include "features/toolchains/feature.h"
#include "host/org_files.h"
#include "host/saved_grants.h"
#include "host/state.h"
#include "plan/probe_host.h"
#include "policy/layers.h"
#include "policy/org/ceiling.h"
#include "sandbox/landlock.h"
#include "sandbox/landlock_only/run.h"
#include "supervisor/parts.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

Request with_command(Request request, const host::User& user) {
  if (request.argv.empty()) {
    const std::string shell = sys::value_of(user.environment, "SHELL");
    request.argv = {shell.empty() ? user.account.shell : shell};
  }
  return request;
}

/// Merges `layers` under the org policy.
policy::Policy merge_under_org(policy::Layers layers, const host::User& user,
                               const std::string& project, policy::Org org) {
  layers.org = std::move(org);
  layers.org_catalog = {{sys::join_path(host::kSystemConfig, "profiles")}, user.home.real};
  if (layers.org.ceiling) {
    layers.locate = [user, project](const std::string& written) {
      const std::string path = user.expand(written, project);
      return path.empty() ? "" : sys::normalize(sys::resolve(path).real);
    };
  }
  policy::Policy policy = policy::merge(layers, catalog_of(user));
  for (size_t i = layers.org.files.size(); i < policy.org_files.size(); ++i)
    host::require_roots_own(policy.org_files[i]);
  if (policy.ceiling) {
    if (!project.empty()) policy.ceiling->check_project(project);
    policy.offers_secrets = policy.ceiling->admits_every("filesystem.unhide");
  }
  return policy;
}

policy::Policy merge_layers(const Request& request, const host::User& user,
                            const std::optional<host::Project>& project) {
  const policy::Catalog catalog = catalog_of(user);
  if (request.bare) return policy::merge({.options = request.options}, policy::Catalog({}, ""));
  policy::Layers layers{.command = sys::name_of(request.argv.front()),
                        .user = policy::read_profile(user.config + "/config.toml"),
                        .project = project ? project_profile(*project) : std::nullopt,
                        .options = request.options};
  if (project && !request.for_service) {
    const auto saved = host::saved_grants(user, project->root.real);
    layers.options.insert(layers.options.begin(), saved.begin(), saved.end());
  }
  if (layers.project && !request.for_service) {
    layers.project_trusted = host::is_trusted(user, project->root.real, layers.project->text);
  }
  // A run that is still going may have loosened the file.
  if (auto text =
          project ? changes::guard::baseline_profile(user, project->root.real) : std::nullopt) {
    if (!layers.project || layers.project->text != *text)
      layers.project_before = {".jail.toml", project->root.real + "/.jail.toml", std::move(*text)};
  }
  for (const auto& word : request.profiles) {
    layers.added.push_back(catalog.open({word, {"--profile"}}, host::current_directory()));
  }
  return merge_under_org(std::move(layers), user, project ? project->root.real : "",
                         host::read_org_policy());
}

/// Completes the policy with what the user has set up on the host.
const policy::Policy& follow_host(policy::Policy& policy, const host::HostPaths& paths,
                                  const sys::Strings& argv) {
  toolchains::follow_toolchains(policy, paths);
  agent_settings::follow_settings(policy, paths, argv);
  // Before the parts, so that none prepares for a dropped host, and after them, as they add hosts.
  if (policy.ceiling) policy.ceiling->bound_hosts(policy);
  for (const auto prepare : {sandbox::prepare_landlock, credentials::prepare_broker,
                             ssh::prepare_ssh, ssh::prepare_ssh_client, limits::prepare_limits,
                             login::prepare_login, approvals::prepare_image_paste})
    prepare(policy, paths);
  if (policy.ceiling) policy.ceiling->bound_hosts(policy);
  return policy;
}

}  // namespace

policy::Catalog catalog_of(const host::User& user) {
  return policy::Catalog(
      {user.config + "/profiles", sys::join_path(host::kSystemConfig, "profiles")}, user.home.real);
}

std::optional<policy::Profile> project_profile(const host::Project& project) {
  const std::string file = project.root.real + "/.jail.toml";
  if (!sys::stat_at(AT_FDCWD, file)) return {};
  auto text = sys::read_file_at(AT_FDCWD, file);
  if (!text) {
    throw sys::Error(sys::format("{} is not a plain, readable file", file),
                     "replace it with one, or remove it");
  }
  return policy::Profile{".jail.toml", file, std::move(*text)};
}

void check_against_ceiling(const policy::Profile& profile, const host::User& user,
                           const host::Project& project) {
  merge_under_org({.project = profile, .project_trusted = true}, user, project.root.real,
                  host::read_org_policy());
}

void check_org_policy(const std::string& file, const host::User& user) {
  const auto text = sys::read_file(file);
  if (!text) throw sys::Error("there is no policy file " + file, "correct the path");
  policy::Org org;
  org.read(*text, file);
  merge_under_org({}, user, "", std::move(org));
}

Plan::Plan(Request typed)
    : user(host::User::current()),
      request(with_command(std::move(typed), user)),
      project(host::find_project(user, request.project)),
      policy(merge_layers(request, user, project)),
      paths(user, project, policy),
      hide(follow_host(policy, paths, request.argv).filesystem, paths) {
  if (project && !request.bare) secrets = {policy, *project, user, hide};
}

void Plan::gather_facts() {
  facts = probe_host({policy, project, paths, hide, secrets.hidden(), request.argv,
                      sandbox::landlock_abi() >= sandbox::kAbiGuardsSockets});
  if (policy.is_landlock()) sandbox::fit_facts_to_landlock(*this);
}

void Plan::make_spec() {
  if (!request.bare) git_settings::configure_inside(policy, facts, paths, project);
  briefing::add_briefing(*this);
  spec = plan::make_spec(policy, facts);
  services::withhold_service_variables(*this);
  if (request.bare) return;
  for (auto& [variable, origin] : spec.environment) {
    if (variable.name == "PATH") variable.value += ":" + spec.run_folder + "/bin";
  }
  sys::Strings& calls = spec.notified_calls;
  if (policy.audit.is_on() && policy.audit.programs.value)
    calls.insert(calls.end(), {"execve", "execveat"});
  if (request.trace != nullptr)
    std::ranges::copy(explain::AccessTrace::calls(), std::back_inserter(calls));
}

}  // namespace jail::plan
