#include "features/git_settings/outside_files.h"

#include <fcntl.h>

#include <algorithm>

#include "features/references/command_files.h"
#include "git/keys.h"
#include "host/distrust.h"
#include "host/program.h"
#include "host/write_times.h"
#include "policy/org/ceiling.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::git_settings {
namespace {

bool is_in_jail(const plan::Plan& plan, const std::string& real_path) {
  return plan.paths.is_writable(real_path) ||
         std::ranges::any_of(plan.facts.grants, [&](const host::Grant& grant) {
           return sys::is_within(real_path, grant.path.real);
         });
}

/// The absolute paths among the words of a shell command, also those in --option=PATH.
sys::Strings paths_in(const std::string& command, const plan::Plan& plan) {
  sys::Strings paths;
  for (const auto& words : references::commands_in(command, references::user_variables(plan))) {
    for (const references::Word& word : words) {
      const std::string path =
          word.host.substr(word.host.starts_with('/') ? 0 : word.host.find('=') + 1);
      if (word.is_known && path.starts_with('/')) paths.push_back(path);
    }
  }
  return paths;
}

/// The text of a small file in which the repository names something.
std::string pointer_in(const std::string& file) {
  return std::string(sys::trim(sys::read_file_at(AT_FDCWD, file).value_or("")));
}

}  // namespace

void show_hook_programs(const plan::Plan& plan, const git::ConfigReader& user,
                        plan::Additions& out) {
  const policy::Origin origin{"git's hook.*.command"};
  for (const auto& entry : user.entries()) {
    if (git::section_of(entry.key) != "hook" || git::variable_of(entry.key) != "command") continue;
    const host::Distrust distrust(plan.paths);
    const bool is_trusted = std::ranges::none_of(user.files(), [&](const std::string& file) {
      return distrust.of(sys::resolve(file)).has_value();
    });
    const std::string name = git::subsection_of(entry.key);
    out.set_up.push_back({{"git hook", name}, origin});
    for (const auto& path : paths_in(entry.value, plan)) {
      const sys::Resolved file = sys::resolve(path);
      if (file.kind != sys::Resolved::Kind::file) continue;
      bool is_shown = is_in_jail(plan, file.real);
      for (auto& grant :
           is_trusted ? host::program_grants(plan.paths, path) : std::vector<host::Grant>()) {
        if (plan.hide.reason(grant.path.real, grant.path.is_directory()) != nullptr) continue;
        is_shown = is_shown || grant.path.real == file.real;
        grant.origin = origin;
        out.grants.push_back(std::move(grant));
      }
      if (is_shown) continue;
      out.set_up.push_back({{"file", plan.user.show(path), "the git hook " + name + " needs it",
                             "jail --read " + sys::shell_quote(path)},
                            origin});
    }
  }
}

std::string preferences_of(const git::ConfigReader& config) {
  std::string text;
  for (const auto& entry : config.entries()) {
    if (!git::is_preference(entry.key)) continue;
    if (const auto value = git::without_credentials(entry.key, entry.value))
      text += git::print_entry(entry.key, *value);
  }
  return text;
}

void provide_includes(const plan::Plan& plan, const git::ConfigReader& local,
                      plan::Additions& out) {
  for (const auto& written : std::span(local.files()).subspan(1)) {
    const std::string path = sys::normalize(written);
    const auto is_it = [&](const auto& file) { return file.value.path == path; };
    if (is_in_jail(plan, path) || !sys::is_within(path, plan.user.home.real) ||
        plan.hide.reason(sys::resolve(path).real, false) != nullptr ||
        std::ranges::any_of(out.files, is_it))
      continue;
    git::ConfigReader included(plan.user, plan.project.value().repository, false);
    included.read(path);
    std::string text = preferences_of(included);
    if (text.empty()) continue;
    out.files.push_back({{path, std::move(text)}, {"git's include.path"}});
    out.set_up.push_back({{"git settings", plan.user.show(path)}, {"git's include.path"}});
  }
}

void show_borrowed_objects(const plan::Plan& plan, const host::Repository& repository,
                           plan::Additions& out) {
  const std::string objects = repository.common_dir + "/objects";
  const std::string list = objects + "/info/alternates";
  const std::string text = sys::read_file_at(AT_FDCWD, list).value_or("");
  const policy::Origin origin{"objects/info/alternates"};
  for (const auto& line : sys::split(text, '\n')) {
    const sys::Resolved other = sys::resolve(sys::join_path(objects, line));
    // A command could have written the line, so the user is pointed to nothing but git's objects.
    if (!other.is_directory() || sys::name_of(other.real) != "objects" ||
        is_in_jail(plan, other.real))
      continue;
    const auto read = policy::option_item("filesystem.read", "", other.real);
    const bool may_show =
        host::Distrust(plan.paths).planted_link(other) == nullptr &&
        plan.hide.reason(other.real, true) == nullptr &&
        (!plan.policy.ceiling || policy::ceiling_against(plan.policy, read).empty());
    plan::SetUpItem item{"git objects", plan.user.show(other.real)};
    if (may_show && host::is_trusted_file(plan.user, list, text)) {
      out.grants.push_back({other, host::Access::read, origin});
    } else {
      item.reason = "this repository borrows them, and git fails without them";
      item.remedy = may_show ? "jail trust " + sys::shell_quote(list)
                             : "jail --read " + sys::shell_quote(other.real);
    }
    out.set_up.push_back({std::move(item), origin});
  }
}

void name_missing_jj_repository(const plan::Plan& plan, plan::Additions& out) {
  if (!plan.project) return;
  const std::string own = plan.paths.project() + "/.jj";
  const std::string pointer = pointer_in(own + "/repo");
  if (pointer.empty()) return;
  const sys::Resolved repository = sys::resolve(sys::join_path(own, pointer));
  if (!repository.is_directory() || !repository.real.ends_with("/.jj/repo") ||
      is_in_jail(plan, repository.real))
    return;
  const std::string top = sys::parent_of(sys::parent_of(repository.real));
  out.set_up.push_back({{"jj repository", plan.user.show(top),
                         "this workspace keeps its history there, and jj fails without it",
                         "jail --write " + sys::shell_quote(top)},
                        {".jj/repo"}});
}

plan::Contribution seed_jj_settings(const plan::PartialPlan& plan) {
  if (!plan.project || plan.request.bare) return {};
  std::string repository = plan.paths.project() + "/.jj/repo";
  if (const std::string pointer = pointer_in(repository); !pointer.empty()) {
    repository = sys::resolve(sys::join_path(sys::parent_of(repository), pointer)).real;
    if (!plan.paths.is_writable(repository)) return {};
  }
  const std::string id = pointer_in(repository + "/config-id");
  if (id.empty() || !std::ranges::all_of(id, sys::is_alphanumeric)) return {};
  const std::string folder = "~/.config/jj/repos/" + id;
  // jj notes there which repository the settings belong to.
  const std::string owner = pointer_in(plan.paths.host_copy(folder + "/metadata.binpb").real);
  plan::Contribution out;
  if (owner.ends_with(repository)) out.home.seed.push_back({folder, {".jj/repo/config-id"}});
  return out;
}

}  // namespace jail::git_settings
