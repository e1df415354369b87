#include "git/user_config.h"

#include <algorithm>

#include "git/refs.h"
#include "policy/pattern.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::git {
namespace {

constexpr int kMaxIncludeDepth = 10;  // As in git.
constexpr size_t kMaxFiles = 100;

/// Matches a pattern of includeIf: "**" spans slashes, and is implied after a trailing slash.
bool glob_matches(std::string pattern, const std::string& text) {
  if (pattern.ends_with('/')) pattern += "**";
  return policy::PathPattern("/", "/" + pattern).matches(sys::normalize(text), true);
}

std::string read_text(const std::string& file) {
  return sys::read_settings_file(sys::resolve(file).real);
}

}  // namespace

ConfigReader::ConfigReader(const host::User& user,
                           const std::optional<host::Repository>& repository, bool all_includes)
    : user_(user), repository_(repository), all_includes_(all_includes) {}

void ConfigReader::read(const std::string& file, int depth) {
  if (depth > kMaxIncludeDepth || files_.size() > kMaxFiles) return;
  files_.push_back(file);
  if (!sys::can_access(file, R_OK)) return;
  for (auto& entry : parse_config(read_text(file)).value_or(Config()).entries) {
    const bool conditional =
        section_of(entry.key) == "includeif" && variable_of(entry.key) == "path";
    if (entry.key != "include.path" && !conditional) {
      entries_.push_back(std::move(entry));
    } else if (!conditional || all_includes_ || condition_holds(subsection_of(entry.key), file)) {
      read(user_.expand(entry.value, sys::parent_of(file)), depth + 1);
    }
  }
}

void ConfigReader::read_user_files() {
  if (const std::string chosen = user_.expand("$GIT_CONFIG_GLOBAL", ""); !chosen.empty())
    return read(chosen);
  read(sys::parent_of(user_.config) + "/git/config");
  read(user_.expand("~/.gitconfig", ""));
}

std::string ConfigReader::value(std::string_view key) const {
  const auto last =
      std::find_if(entries_.rbegin(), entries_.rend(), [&](auto& e) { return e.key == key; });
  return last == entries_.rend() ? "" : last->value;
}

sys::Strings ConfigReader::identity_options() const {
  const auto setting = [&](const std::string& key, const char* variable, const char* otherwise) {
    std::string text = sys::value_of(user_.environment, variable);
    if (text.empty()) text = value(key);
    return key + "=" + (text.empty() ? otherwise : text);
  };
  return {"-c", setting("user.name", "GIT_COMMITTER_NAME", "jail"), "-c",
          setting("user.email", "GIT_COMMITTER_EMAIL", "jail@localhost")};
}

bool ConfigReader::condition_holds(const std::string& condition, const std::string& file) const {
  if (!repository_) return false;
  const std::string kind = condition.substr(0, condition.find(':'));
  std::string pattern = condition.substr(condition.find(':') + 1);
  if (kind == "gitdir" || kind == "gitdir/i") {
    if (pattern.starts_with("./"))
      pattern = sys::parent_of(sys::resolve(file).real) + pattern.substr(1);
    pattern = pattern.starts_with('~') || pattern.starts_with('/') ? user_.expand(pattern, "")
                                                                   : "**/" + pattern;
    return kind == "gitdir" ? glob_matches(pattern, repository_->git_dir)
                            : glob_matches(sys::lower(pattern), sys::lower(repository_->git_dir));
  }
  if (kind == "onbranch") {
    constexpr std::string_view kOnBranch = "ref: refs/heads/";
    const std::string head = RefStore(repository_->git_dir).value("HEAD");
    return head.starts_with(kOnBranch) && glob_matches(pattern, head.substr(kOnBranch.size()));
  }
  constexpr std::string_view kRemoteUrl = "remote.*.url:";
  if (kind != "hasconfig" || !pattern.starts_with(kRemoteUrl)) return false;
  const auto local =
      parse_config(read_text(repository_->common_dir + "/config")).value_or(Config()).entries;
  return std::any_of(local.begin(), local.end(), [&](const ConfigEntry& entry) {
    return section_of(entry.key) == "remote" && variable_of(entry.key) == "url" &&
           glob_matches(pattern.substr(kRemoteUrl.size()), entry.value);
  });
}

}  // namespace jail::git
