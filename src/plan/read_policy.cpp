#include "plan/read_policy.h"

#include <fcntl.h>

#include "feature_table.h"
#include "host/org_files.h"
#include "host/state.h"
#include "host/write_times.h"
#include "policy/layers.h"
#include "policy/org/report.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

/// Merges `layers` under the org policy.
policy::Policy merge_under_org(policy::Layers layers, const host::User& user,
                               const std::string& project, policy::Org org) {
  layers.org = std::move(org);
  layers.org_catalog = {{sys::join_path(host::kSystemConfig, "profiles")}, user.home.real};
  if (!layers.org.files.empty() || layers.visit) {
    layers.locate = [user, project](const std::string& written) {
      const std::string path = user.expand(written, project);
      return path.empty() ? "" : sys::normalize(sys::resolve(path).real);
    };
  }
  policy::Policy policy = policy::merge(layers, catalog_of(user));
  for (size_t i = layers.org.files.size(); i < policy.org_files.size(); ++i) {
    const bool is_copy = layers.visit && policy.org_files[i].starts_with(policy::kHomeMachine);
    if (!is_copy && !host::is_trying_org_policy()) host::require_roots_own(policy.org_files[i]);
  }
  if (policy.ceiling && !project.empty()) policy.ceiling->check_project(project);
  if (auto* report = policy::Report::of(policy); report != nullptr && !project.empty())
    report->note_project(project);
  return policy;
}

/// A profile says where secrets are sent, so this refuses one that a command may have edited.
void require_users_own(const host::User& user, const policy::Profile& profile) {
  const sys::Resolved file = sys::resolve(profile.file);
  if (!host::changed_during_a_run(user, file) ||
      host::is_trusted_file(user, file.real, profile.text))
    return;
  throw sys::Error(sys::format("the profile {} changed while a jailed command could write it",
                               user.show(profile.file)),
                   "check it, and then: jail trust " + sys::shell_quote(profile.file));
}

}  // namespace

policy::Policy read_policy(const Request& request, const host::User& user,
                           const std::optional<host::Project>& project) {
  if (request.bare) return policy::merge({.options = request.options}, policy::Catalog({}, ""));
  policy::Layers layers{.command = sys::name_of(request.argv.front()),
                        .user = policy::read_profile(user.config + "/config.toml"),
                        .project = project ? project_profile(*project) : std::nullopt,
                        .options = request.options};
  layers.vet = std::bind_front(require_users_own, std::cref(user));
  if (layers.project && !request.side_jail)
    layers.project_trusted = host::is_trusted(user, project->root.real, layers.project->text);
  for (const Feature* feature : features()) {
    if (project && feature->add_layers != nullptr)
      feature->add_layers(user, *project, request, layers);
  }
  const policy::Catalog catalog = catalog_of(user);
  for (const auto& word : request.profiles)
    layers.added.push_back(catalog.open({word, {"--profile"}}, request.current_directory()));
  policy::Policy policy = merge_under_org(
      std::move(layers), user, project ? project->root.real : "", host::read_org_policy());
  if (request.side_jail) policy.rules.network.publish.clear();
  return policy;
}

policy::Catalog catalog_of(const host::User& user) {
  return policy::Catalog(
      {user.config + "/profiles", sys::join_path(host::kSystemConfig, "profiles")}, user.home.real);
}

std::optional<policy::Profile> project_profile(const host::Project& project) {
  const std::string file = project.root.real + "/.jail.toml";
  const auto info = sys::stat_at(AT_FDCWD, file);
  if (!info) return {};
  sys::require_text_file(*info, file);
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
  policy::Org org = host::read_uninstalled_policy(file);
  for (auto& profile : org.profiles) profile.commands.clear();
  merge_under_org({}, user, "", std::move(org));
}

}  // namespace jail::plan
