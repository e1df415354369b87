#include "features/git_settings/feature.h"

#include <fcntl.h>

#include "git/keys.h"
#include "git/user_config.h"
#include "plan/launch_spec.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::git_settings {
namespace {

std::string ignore_lines(const plan::Facts& facts) {
  std::string lines;
  for (const auto& [path, origin] : facts.hidden) {
    if (!facts.project || !sys::is_within(path.real, facts.project->real)) continue;
    std::string pattern = policy::literal_pattern(
        sys::relative_to(path.real, host::work_tree_of(path.real, facts.project->real)));
    for (char& c : pattern) c = c == '\n' || c == ' ' ? '?' : c;
    lines += "/" + pattern + "\n";
  }
  return lines;
}

/// user.signingkey holds a public key, or names the file of either half.
std::string public_key(const std::string& setting, const host::HostPaths& paths) {
  std::string text = setting.starts_with("key::") ? setting.substr(5) : setting;
  const sys::Resolved file = paths.resolve(setting.ends_with(".pub") ? setting : setting + ".pub");
  if (file.exists() && paths.planted_link(file) == nullptr)
    text = sys::read_file_at(AT_FDCWD, file.real).value_or("");
  const bool is_public =
      text.starts_with("ssh-") || text.starts_with("ecdsa-") || text.starts_with("sk-");
  return is_public ? text.substr(0, text.find('\n')) : "";
}

class Provider {
 public:
  Provider(policy::Policy& policy, const host::HostPaths& paths, const git::ConfigReader& host)
      : policy_(policy), paths_(paths), host_(host) {}

  /// Brings in the file that `key` names on the host, with `more` appended.
  void copy(const std::string& key, const std::string& name, const std::string& more = "") {
    const host::User& user = paths_.user();
    const std::string written = host_.value(key);
    const sys::Resolved file = sys::resolve(
        written.empty() ? sys::parent_of(user.config) + "/git/" + name : user.expand(written, "/"));
    std::string text = paths_.planted_link(file) != nullptr
                           ? ""
                           : sys::read_file_at(AT_FDCWD, file.real).value_or("");
    if (!more.empty()) text += "\n" + more;
    if (!text.empty()) set(key, provide(name, text));
  }

  void set(const std::string& key, const std::string& value) {
    config_ += git::print_entry(key, value);
  }

  /// The system's file stands for the user's, so that `git config --global` works inside.
  void finish() {
    if (config_.empty()) return;
    const std::string file =
        provide("config", git::print_entry("include.path", "/etc/gitconfig") + config_);
    policy_.env.set.insert(policy_.env.set.begin(), {{"GIT_CONFIG_SYSTEM", file}, {"git"}});
  }

 private:
  std::string provide(const std::string& name, std::string text) {
    std::string path = sys::join_path(plan::kRunFolder, "git/" + name);
    policy_.provided.push_back({{path, std::move(text)}, {"git"}});
    return path;
  }

  policy::Policy& policy_;
  const host::HostPaths& paths_;
  const git::ConfigReader& host_;
  std::string config_;
};

}  // namespace

void configure_inside(policy::Policy& policy, plan::Facts& facts, const host::HostPaths& paths,
                      const std::optional<host::Project>& project) {
  const auto repository = project ? project->repository : std::nullopt;
  git::ConfigReader host(paths.user(), repository, false);
  host.read_user_files();
  Provider provider(policy, paths, host);
  for (const auto& entry : host.entries()) {
    const auto value = git::is_preference(entry.key)
                           ? git::without_credentials(entry.key, entry.value)
                           : std::nullopt;
    if (value) provider.set(entry.key, *value);
  }
  provider.copy("core.excludesfile", "ignore", ignore_lines(facts));
  provider.copy("core.attributesfile", "attributes");
  for (const auto& [setting, origin] : policy.git_config) {
    provider.set(setting.name, setting.value);
  }
  const std::string key = host.value("user.signingkey");
  if (!policy.git_config.empty() && host.value("gpg.format") == "ssh" && !key.empty()) {
    if (const std::string line = public_key(key, paths); !line.empty())
      provider.set("user.signingkey", "key::" + line);
  }
  provider.finish();
  if (repository && policy.filesystem.project.value == policy::ProjectMode::read) {
    // Where it can be written, the guard gives the command a copy without them.
    const std::string file = repository->common_dir + "/config";
    const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
    if (std::string safe = git::config_without_credentials(text); safe != text)
      policy.provided.push_back({{file, std::move(safe)}, {"git"}});
  }

  const sys::Resolved hooks = paths.resolve(host.value("core.hookspath"));
  if (hooks.is_directory() && !paths.is_writable(hooks.real) &&
      paths.planted_link(hooks) == nullptr && !sys::is_within(paths.user().home.real, hooks.real)) {
    facts.grants.push_back({hooks, host::Access::read, {"git's core.hooksPath"}});
  }
}

}  // namespace jail::git_settings
