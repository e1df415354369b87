#include "session/setup.h"

#include <fcntl.h>

#include "policy/ceiling.h"
#include "policy/layers.h"
#include "sandbox/landlock.h"
#include "session/briefing.h"
#include "session/landlock_run.h"
#include "session/live/image_paste.h"
#include "session/org_files.h"
#include "session/parts.h"
#include "session/wants.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "workspace/follow_settings.h"
#include "workspace/git/inside.h"
#include "workspace/guard/ledger.h"
#include "workspace/saved_grants.h"
#include "workspace/state.h"
#include "workspace/survey.h"
#include "workspace/toolchains.h"

namespace jail::session {
namespace {

Request with_command(Request request, const workspace::User& user) {
  if (request.argv.empty()) {
    const std::string shell = sys::value_of(user.environment, "SHELL");
    request.argv = {shell.empty() ? user.account.shell : shell};
  }
  return request;
}

/// Merges `layers` under the org policy.
policy::Policy merge_under_org(policy::Layers layers, const workspace::User& user,
                               const std::string& project, policy::Org org) {
  layers.org = std::move(org);
  layers.org_catalog = {{sys::join_path(workspace::kSystemConfig, "profiles")}, user.home.real};
  if (layers.org.ceiling) {
    layers.locate = [user, project](const std::string& written) {
      const std::string path = user.expand(written, project);
      return path.empty() ? "" : sys::normalize(sys::resolve(path).real);
    };
  }
  policy::Policy policy = policy::merge(layers, catalog_of(user));
  for (size_t i = layers.org.files.size(); i < policy.org_files.size(); ++i)
    require_roots_own(policy.org_files[i]);
  if (policy.ceiling) {
    if (!project.empty()) policy.ceiling->check_project(project);
    policy.offers_secrets = policy.ceiling->admits_every("filesystem.unhide");
  }
  return policy;
}

policy::Policy merge_layers(const Request& request, const workspace::User& user,
                            const std::optional<workspace::Project>& project) {
  const policy::Catalog catalog = catalog_of(user);
  if (request.bare) return policy::merge({.options = request.options}, policy::Catalog({}, ""));
  policy::Layers layers{.command = sys::name_of(request.argv.front()),
                        .user = policy::read_profile(user.config + "/config.toml"),
                        .project = project ? project_profile(*project) : std::nullopt,
                        .options = request.options};
  if (project && !request.for_service) {
    const auto saved = workspace::saved_grants(user, project->root.real);
    layers.options.insert(layers.options.begin(), saved.begin(), saved.end());
  }
  if (layers.project && !request.for_service) {
    layers.project_trusted = workspace::is_trusted(user, project->root.real, layers.project->text);
  }
  // A run that is still going may have loosened the file.
  if (auto text =
          project ? workspace::guard::baseline_profile(user, project->root.real) : std::nullopt) {
    if (!layers.project || layers.project->text != *text)
      layers.project_before = {".jail.toml", project->root.real + "/.jail.toml", std::move(*text)};
  }
  for (const auto& word : request.profiles) {
    layers.added.push_back(catalog.open({word, {"--profile"}}, workspace::current_directory()));
  }
  return merge_under_org(std::move(layers), user, project ? project->root.real : "",
                         read_org_policy());
}

/// Completes the policy with what the user has set up on the host.
const policy::Policy& follow_host(policy::Policy& policy, const workspace::Places& places,
                                  const sys::Strings& argv) {
  workspace::follow_toolchains(policy, places);
  workspace::follow_settings(policy, places, argv);
  // Before the parts, so that none prepares for a dropped host, and after them, as they add hosts.
  if (policy.ceiling) policy.ceiling->bound_hosts(policy);
  for (const auto prepare : {prepare_landlock, prepare_broker, prepare_ssh, prepare_ssh_client,
                             prepare_limits, prepare_login, prepare_image_paste})
    prepare(policy, places);
  if (policy.ceiling) policy.ceiling->bound_hosts(policy);
  return policy;
}

}  // namespace

policy::Catalog catalog_of(const workspace::User& user) {
  return policy::Catalog(
      {user.config + "/profiles", sys::join_path(workspace::kSystemConfig, "profiles")},
      user.home.real);
}

std::optional<policy::Profile> project_profile(const workspace::Project& project) {
  const std::string file = project.root.real + "/.jail.toml";
  if (!sys::stat_at(AT_FDCWD, file)) return {};
  auto text = sys::read_file_at(AT_FDCWD, file);
  if (!text) {
    throw sys::Error(sys::format("{} is not a plain, readable file", file),
                     "replace it with one, or remove it");
  }
  return policy::Profile{".jail.toml", file, std::move(*text)};
}

void check_against_ceiling(const policy::Profile& profile, const workspace::User& user,
                           const workspace::Project& project) {
  merge_under_org({.project = profile, .project_trusted = true}, user, project.root.real,
                  read_org_policy());
}

void check_org_policy(const std::string& file, const workspace::User& user) {
  const auto text = sys::read_file(file);
  if (!text) throw sys::Error("there is no policy file " + file, "correct the path");
  policy::Org org;
  org.read(*text, file);
  merge_under_org({}, user, "", std::move(org));
}

Setup::Setup(Request typed)
    : user(workspace::User::current()),
      request(with_command(std::move(typed), user)),
      project(workspace::find_project(user, request.project)),
      policy(merge_layers(request, user, project)),
      places(user, project, policy),
      hide(follow_host(policy, places, request.argv).filesystem, places) {
  if (project && !request.bare) secrets = {policy, *project, user, hide};
}

void Setup::gather_facts() {
  facts = workspace::survey({policy, project, places, hide, secrets.hidden(), request.argv,
                             sandbox::landlock_abi() >= sandbox::kAbiGuardsSockets});
  if (policy.is_landlock()) fit_facts_to_landlock(*this);
}

void Setup::make_plan() {
  if (!request.bare) workspace::git::configure_inside(policy, facts, places, project);
  add_briefing(*this);
  plan = policy::make_plan(policy, facts);
  withhold_service_variables(*this);
  if (request.bare) return;
  for (auto& [variable, origin] : plan.environment) {
    if (variable.name == "PATH") variable.value += ":" + plan.run_folder + "/bin";
  }
  sys::Strings& calls = plan.watched_calls;
  if (policy.audit.is_on() && policy.audit.programs.value)
    calls.insert(calls.end(), {"execve", "execveat"});
  if (request.wants != nullptr) std::ranges::copy(Wants::calls(), std::back_inserter(calls));
}

}  // namespace jail::session
