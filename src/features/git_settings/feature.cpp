#include "features/git_settings/feature.h"

#include <fcntl.h>

#include <algorithm>

#include "features/git_settings/outside_files.h"
#include "features/secret_files/search.h"
#include "git/config_files.h"
#include "git/ignore_list.h"
#include "git/keys.h"
#include "git/user_config.h"
#include "plan/plan.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::git_settings {
namespace {

std::string ignore_lines(const plan::Plan& plan) {
  std::string lines = "# Hidden files. More are added during the run.\n";
  for (const auto& [path, origin] : plan.facts.hidden) {
    if (plan.project && sys::is_within(path.real, plan.paths.project()))
      lines += git::ignore_line(path.real, plan.paths.project());
  }
  return lines;
}

/// The SSH public key for user.signingkey, which holds either that key or the path of the public or
/// the private key file.
std::string public_key(const std::string& setting, const host::HostPaths& paths) {
  std::string text = setting.starts_with("key::") ? setting.substr(5) : setting;
  const sys::Resolved file = paths.resolve(setting.ends_with(".pub") ? setting : setting + ".pub");
  if (file.exists() && paths.planted_link(file) == nullptr)
    text = sys::read_settings_file(file.real);
  const bool is_public =
      text.starts_with("ssh-") || text.starts_with("ecdsa-") || text.starts_with("sk-");
  return is_public ? text.substr(0, text.find('\n')) : "";
}

class GitConfigBuilder {
 public:
  GitConfigBuilder(plan::Additions& out, const host::HostPaths& paths,
                   const git::ConfigReader& host)
      : out_(out), paths_(paths), host_(host), config_(preferences_of(host)) {}

  /// Copies into the jail the file that `key` names in the user's configuration, with `more`
  /// appended.
  void copy(const std::string& key, const std::string& name, const std::string& more = "") {
    const host::User& user = paths_.user();
    const std::string written = host_.value(key);
    const sys::Resolved file = sys::resolve(
        written.empty() ? sys::parent_of(user.config) + "/git/" + name : user.expand(written, "/"));
    const bool is_read = file.exists() && paths_.planted_link(file) == nullptr;
    std::string text = is_read ? sys::read_settings_file(file.real) : "";
    if (!more.empty()) text += "\n" + more;
    if (!text.empty()) set(key, provide(name, text));
  }

  void set(const std::string& key, const std::string& value) {
    config_ += git::print_entry(key, value);
  }

  /// Provides the settings as git's system configuration. That leaves the global file free, so that
  /// `git config --global` works in the jail.
  void finish() {
    if (config_.empty()) return;
    const std::string file =
        provide("config", git::print_entry("include.path", "/etc/gitconfig") + config_);
    out_.default_variables.push_back({{"GIT_CONFIG_SYSTEM", file}, {"git"}});
  }

 private:
  std::string provide(const std::string& name, std::string text) {
    std::string path = sys::join_path(plan::kRunFolder, "git/" + name);
    out_.files.push_back({{path, std::move(text)}, {"git"}});
    return path;
  }

  plan::Additions& out_;
  const host::HostPaths& paths_;
  const git::ConfigReader& host_;
  std::string config_;
};

/// A copy without credentials of each repository's configuration that has any.
policy::List<policy::MadeFile> filtered_configs(const plan::PartialPlan& plan) {
  // In a writable project or a draft, the command gets private copies of the project's own files.
  const bool is_read_only = plan.policy.project_mode.value == policy::ProjectMode::read;
  const auto& secrets = plan.found<secret_files::Secrets>();
  const auto is_other = [&](const std::string& top) { return top != plan.paths.project(); };
  std::set<std::string> own;
  if (plan.project && plan.project->repository) {
    if (is_read_only || std::ranges::any_of(secrets.work_trees(), is_other))
      own = git::config_files(*plan.project->repository);
    // It is read in every mode, so that a file which the guard could not copy stops the launch.
    sys::read_settings_file(plan.project->repository->common_dir + "/config");
  }
  std::set<std::string> files = is_read_only ? own : std::set<std::string>();
  for (const auto& top : secrets.work_trees()) {
    const auto repository =
        plan.backend->can().mounts && is_other(top) ? host::repository_of(top) : std::nullopt;
    if (!repository) continue;
    for (const auto& file : git::config_files(*repository)) {
      if (!own.contains(file) && secret_files::root_around(secrets.roots(), file) != nullptr)
        files.insert(file);
    }
  }
  policy::List<policy::MadeFile> copies;
  for (const auto& file : files) {
    const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
    std::string safe = git::config_without_credentials(text);
    if (safe != text) copies.push_back({{file, std::move(safe)}, {"git"}});
  }
  return copies;
}

/// Hides a granted repository's configuration whole, until secret_files::LiveJudge has mounted a
/// filtered copy.
plan::Contribution contribute_to_grant(const plan::PartialPlan& plan) {
  plan::Contribution out;
  for (const auto& [file, origin] : filtered_configs(plan)) {
    if (!sys::is_within(file.path, plan.paths.project()))
      out.hidden_files.push_back({file.path, origin});
  }
  return out;
}

void name_unsigned_commits(const plan::Plan& plan, const git::ConfigReader& user,
                           const git::ConfigReader& local, plan::Additions& out) {
  const auto value = [&](const char* key) {
    return sys::lower(local.value(key).empty() ? user.value(key) : local.value(key));
  };
  const auto signs = [](const auto& setting) { return setting.value.name == "commit.gpgsign"; };
  if (!sys::contains({"true", "yes", "on", "1"}, value("commit.gpgsign")) ||
      plan.policy.project_mode.value == policy::ProjectMode::read ||
      std::ranges::any_of(plan.total.git_config, signs))
    return;
  plan::SetUpItem item{"git setting", "commit.gpgsign"};
  if (value("gpg.format") == "ssh") {
    item.reason = "your key is outside, so no commit is signed";
    item.remedy = "ssh.sign_commits = true in ~/.config/jail/config.toml";
  } else {
    item.reason =
        "GPG keys stay outside, so no commit is signed; sign them afterwards with "
        "git rebase --force-rebase";
  }
  out.set_up.push_back({item, {"git"}});
}

plan::Additions complete(const plan::Plan& plan) {
  if (plan.request.bare) return {};
  plan::Additions out;
  const host::HostPaths& paths = plan.paths;
  const auto repository = plan.project ? plan.project->repository : std::nullopt;
  git::ConfigReader host(paths.user(), repository, false);
  host.read_user_files();
  GitConfigBuilder builder(out, paths, host);
  builder.copy("core.excludesfile", "ignore", ignore_lines(plan));
  builder.copy("core.attributesfile", "attributes");
  for (const auto& [setting, origin] : plan.total.git_config) {
    builder.set(setting.name, setting.value);
  }
  if (plan.facts.overrides_owner) builder.set("safe.directory", paths.project());
  const std::string key = host.value("user.signingkey");
  if (!plan.total.git_config.empty() && host.value("gpg.format") == "ssh" && !key.empty()) {
    if (const std::string line = public_key(key, paths); !line.empty())
      builder.set("user.signingkey", "key::" + line);
  }
  builder.finish();
  sys::append(out.files, filtered_configs(plan));
  show_hook_programs(plan, host, out);
  name_missing_jj_repository(plan, out);
  if (repository) {
    show_borrowed_objects(plan, *repository, out);
    git::ConfigReader local(paths.user(), repository, false);
    local.read(repository->common_dir + "/config");
    provide_includes(plan, local, out);
    name_unsigned_commits(plan, host, local, out);
  }

  const sys::Resolved hooks = paths.resolve(host.value("core.hookspath"));
  if (hooks.is_directory() && !paths.is_writable(hooks.real) &&
      paths.planted_link(hooks) == nullptr && !sys::is_within(paths.user().home.real, hooks.real)) {
    out.grants.push_back({hooks, host::Access::read, {"git's core.hooksPath"}});
  }
  return out;
}

}  // namespace

const Feature kFeature{
    .contribute = seed_jj_settings,
    .complete = complete,
    .contribute_to_grant = contribute_to_grant,
};

}  // namespace jail::git_settings
