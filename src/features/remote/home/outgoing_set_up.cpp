#include "features/remote/home/outgoing_set_up.h"

#include <nlohmann/json.hpp>

#include "features/git_settings/outside_files.h"
#include "features/home/seed_sources.h"
#include "features/secret_files/search.h"
#include "git/user_config.h"
#include "policy/layers.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

/// Maps a path in the project into the copy at `root`, and one in the home folder to "~/...".
std::string path_over_there(const plan::Plan& plan, const std::string& path,
                            const std::string& root) {
  if (!path.starts_with('/')) return path;
  const std::string real = sys::resolve(path).real;
  return sys::is_within(real, plan.paths.project()) ? root + real : plan.user.show(path);
}

void pack_profiles(const plan::Plan& plan, const policy::Layers& layers, Visit& visit) {
  const auto pack = [&](const policy::Profile& profile) {
    if (!profile.file.empty()) visit.profiles[profile.file] = profile.text;
    return NamedProfile{profile.name, profile.file, profile.text, profile.rank};
  };
  if (layers.user) visit.user = pack(*layers.user);
  if (layers.project_before) visit.project_before = pack(*layers.project_before);
  if (layers.project) visit.project = pack(*layers.project);
  visit.project_trusted = layers.project_trusted;
  for (const auto& profile : layers.added) visit.added.push_back(pack(profile));
  const auto text_of = [](const std::string& file) {
    const auto text = sys::read_file(file);
    if (!text) throw sys::Error("the profile " + file + " has gone");
    return *text;
  };
  for (const auto& file : plan.policy.profile_files) {
    if (!visit.profiles.contains(file)) visit.profiles[file] = text_of(file);
  }
  for (const auto& file : layers.org.files) visit.org_files.emplace_back(file, text_of(file));
  visit.home = plan.user.home.real;
  visit.config = plan.user.config;
}

/// Adds the user's variables that a local jail would get, except those that describe this machine.
void pack_variables(const plan::Plan& plan, Start& start) {
  for (const auto& [variable, origin] : plan.spec.environment) {
    const auto& [name, value] = variable;
    const auto names_it = [&name = name](const auto& entry) { return entry.value == name; };
    const bool is_named = !origin.source.starts_with("built-in ") &&
                          std::ranges::any_of(plan.policy.rules.env.pass, names_it);
    const bool is_local = origin.source == "jail" || name == "PATH" || value.starts_with('/');
    if (plan.user.environment.contains(name) && (is_named || !is_local))
      start.variables[name] = value;
  }
}

void pack_settings(const plan::Plan& plan, Start& start, Visit& visit) {
  const policy::Home& rules = plan.total.home;
  agent_settings::SettingsFilter filter(plan);
  for (const auto& [written, origin] : rules.seed) {
    visit.seeded.push_back(written);
    home::for_each_seeded_file(
        plan, written, [&](const auto& source, const auto& path, const struct stat& info) {
          if (const auto text = home::filtered_copy(source, filter))
            start.settings.push_back({"/" + path, *text, (info.st_mode & 0755) | 0600});
        });
  }
  for (size_t index = 0; index < rules.json.size(); ++index) {
    const std::string& written = rules.json[index].value.path;
    const auto& values = plan.found<home::Seeds>().documents.at(index).values;
    visit.seeded.push_back(written);
    if (values && !values->empty())
      start.settings.push_back({written.substr(1), host::print_document(written, *values)});
  }
}

/// Agents store the user's answers about a project under its path, which is another over there.
void rename_project(const plan::Plan& plan, const std::string& root, Start& start) {
  const std::string& project = plan.paths.project();
  for (PlacedFile& file : start.settings) {
    for (const std::string& path : {'"' + project + '"', '"' + project + '/'})
      file.content = sys::replace_all(std::move(file.content), path, '"' + root + path.substr(1));
  }
}

void pack_git_settings(const plan::Plan& plan, Start& start) {
  git::ConfigReader user(plan.user, plan.project->repository, false);
  user.read_user_files();
  std::string config = git_settings::preferences_of(user);
  for (const auto& [file, origin] : plan.total.files) {
    const std::string name = sys::name_of(file.path);
    if (origin.source != "git" || file.path != sys::join_path(plan::kRunFolder, "git/" + name) ||
        (name != "ignore" && name != "attributes"))
      continue;
    start.settings.push_back({"/.jail-git/" + name, file.content});
    config += sys::format("[core]\n{} = \"{}/home/.jail-git/{}\"\n",
                          name == "ignore" ? "excludesfile" : "attributesfile", kRootMark, name);
  }
  start.settings.push_back({"/.jail-git/config", config});
}

}  // namespace

void pack_set_up(const plan::Plan& plan, const OutgoingFiles& files, const RemoteRun& run,
                 const std::string& root, Start& start, Visit& visit) {
  const policy::Layers& layers = *plan.settings<policy::KeptLayers>().layers;
  plan::Request& request = start.request;
  request.project = root + plan.paths.project();
  request.directory = root + sys::resolve(plan.project->directory).real;
  request.verbosity = plan.request.verbosity;
  for (policy::Item item : layers.options) {
    if (item.key == "filesystem.read" || item.key == "filesystem.write")
      item.value.text = path_over_there(plan, item.value.text, root);
    // The other machine's ceiling need not allow --on, since the run is local to it.
    if (!item.key.starts_with("remote.")) request.options.push_back(std::move(item));
  }
  const agent_settings::SettingsFilter filter(plan);
  for (const auto& word : plan.request.argv) request.argv.push_back(filter.with_placeholders(word));
  if (std::string& program = request.argv.front();
      program.starts_with('/') && sys::is_within(program, plan.paths.project()))
    program.insert(0, root);

  pack_profiles(plan, layers, visit);
  pack_variables(plan, start);
  pack_settings(plan, start, visit);
  rename_project(plan, root, start);
  pack_git_settings(plan, start);
  for (const auto& [written, real] : files.shown) visit.shown[written] = root + real;
  const auto add_judged = [&](const std::string& path) {
    if (sys::is_within(path, plan.paths.project())) visit.judged.push_back(root + path);
  };
  for (const auto& path : run.hidden) {
    const bool is_masked = plan.facts.masked.contains(path);
    if (!is_masked) visit.hidden.push_back(root + path);
    if (is_masked || !visit.is_in_place) add_judged(path);
  }
  const auto& secrets = plan.found<secret_files::Secrets>();
  for (const auto* readable : {&secrets.shown(), &secrets.made()}) {
    for (const auto& finding : *readable) add_judged(finding.path);
  }
}

}  // namespace jail::remote
