#include "workspace/git/inside.h"

#include <fcntl.h>

#include "policy/pattern.h"
#include "policy/plan.h"
#include "sys/files.h"
#include "sys/path.h"
#include "workspace/git/keys.h"
#include "workspace/git/user_config.h"

namespace jail::workspace::git {
namespace {

std::string ignore_lines(const policy::Facts& facts) {
  std::string lines;
  for (const auto& [path, origin] : facts.hidden) {
    if (!facts.project || !sys::is_within(path.real, facts.project->real)) continue;
    std::string pattern = policy::literal_pattern(
        sys::relative_to(path.real, work_tree_of(path.real, facts.project->real)));
    for (char& c : pattern) c = c == '\n' || c == ' ' ? '?' : c;
    lines += "/" + pattern + "\n";
  }
  return lines;
}

/// user.signingkey holds a public key, or names the file of either half.
std::string public_key(const std::string& setting, const Places& places) {
  std::string text = setting.starts_with("key::") ? setting.substr(5) : setting;
  const sys::Resolved file = places.resolve(setting.ends_with(".pub") ? setting : setting + ".pub");
  if (file.exists() && places.planted_link(file) == nullptr)
    text = sys::read_file_at(AT_FDCWD, file.real).value_or("");
  const bool is_public =
      text.starts_with("ssh-") || text.starts_with("ecdsa-") || text.starts_with("sk-");
  return is_public ? text.substr(0, text.find('\n')) : "";
}

class Provider {
 public:
  Provider(policy::Policy& policy, const Places& places, const ConfigReader& host)
      : policy_(policy), places_(places), host_(host) {}

  /// Brings in the file that `key` names on the host, with `more` appended.
  void copy(const std::string& key, const std::string& name, const std::string& more = "") {
    const User& user = places_.user();
    const std::string written = host_.value(key);
    const sys::Resolved file = sys::resolve(
        written.empty() ? sys::parent_of(user.config) + "/git/" + name : user.expand(written, "/"));
    std::string text = places_.planted_link(file) != nullptr
                           ? ""
                           : sys::read_file_at(AT_FDCWD, file.real).value_or("");
    if (!more.empty()) text += "\n" + more;
    if (!text.empty()) set(key, provide(name, text));
  }

  void set(const std::string& key, const std::string& value) { config_ += print_entry(key, value); }

  /// The system's file stands for the user's, so that `git config --global` works inside.
  void finish() {
    if (config_.empty()) return;
    const std::string file =
        provide("config", print_entry("include.path", "/etc/gitconfig") + config_);
    policy_.env.set.insert(policy_.env.set.begin(), {{"GIT_CONFIG_SYSTEM", file}, {"git"}});
  }

 private:
  std::string provide(const std::string& name, std::string text) {
    std::string path = sys::join_path(policy::kRunFolder, "git/" + name);
    policy_.provided.push_back({{path, std::move(text)}, {"git"}});
    return path;
  }

  policy::Policy& policy_;
  const Places& places_;
  const ConfigReader& host_;
  std::string config_;
};

}  // namespace

void configure_inside(policy::Policy& policy, policy::Facts& facts, const Places& places,
                      const std::optional<Project>& project) {
  const auto repository = project ? project->repository : std::nullopt;
  ConfigReader host(places.user(), repository, false);
  host.read_user_files();
  Provider provider(policy, places, host);
  for (const auto& entry : host.entries()) {
    const auto value =
        is_preference(entry.key) ? without_credentials(entry.key, entry.value) : std::nullopt;
    if (value) provider.set(entry.key, *value);
  }
  provider.copy("core.excludesfile", "ignore", ignore_lines(facts));
  provider.copy("core.attributesfile", "attributes");
  for (const auto& [setting, origin] : policy.git_config) {
    provider.set(setting.name, setting.value);
  }
  const std::string key = host.value("user.signingkey");
  if (!policy.git_config.empty() && host.value("gpg.format") == "ssh" && !key.empty()) {
    if (const std::string line = public_key(key, places); !line.empty())
      provider.set("user.signingkey", "key::" + line);
  }
  provider.finish();
  if (repository && policy.filesystem.project.value == policy::ProjectMode::read) {
    // Where it can be written, the guard gives the command a copy without them.
    const std::string file = repository->common_dir + "/config";
    const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
    if (std::string safe = config_without_credentials(text); safe != text)
      policy.provided.push_back({{file, std::move(safe)}, {"git"}});
  }

  const sys::Resolved hooks = places.resolve(host.value("core.hookspath"));
  if (hooks.is_directory() && !places.is_writable(hooks.real) &&
      places.planted_link(hooks) == nullptr &&
      !sys::is_within(places.user().home.real, hooks.real)) {
    facts.grants.push_back({hooks, policy::Access::read, {"git's core.hooksPath"}});
  }
}

}  // namespace jail::workspace::git
