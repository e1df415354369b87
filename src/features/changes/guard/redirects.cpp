#include "features/changes/guard/redirects.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/rules.h"
#include "git/refs.h"
#include "git/user_config.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr std::string_view kBranchPrefix = "refs/heads/";

git::Settings settings_at(const std::string& path) {
  return git::settings_in(sys::read_file_at(AT_FDCWD, path)).value_or(git::Settings());
}

sys::Strings values_of(const git::Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? sys::Strings() : found->second;
}

git::Settings layered(git::Settings lower, const git::Settings& upper) {
  for (const auto& [key, values] : upper) sys::append(lower[key], values);
  std::erase_if(lower, [](const auto& entry) { return entry.second.empty(); });
  return lower;
}

bool is_upstream_key(const std::string& key) {
  return sys::contains({"remote", "pushremote", "merge"}, git::variable_of(key));
}

/// Where `git pull` and `git push` go for a branch. No URLs means that they fail.
struct Destination {
  sys::Strings fetch;
  sys::Strings push;
  sys::Strings merge;
};

/// As in git: the only remote, or else origin.
std::string default_remote(const git::Settings& settings) {
  sys::Strings remotes;
  for (auto entry = settings.lower_bound("remote.");
       entry != settings.end() && entry->first.starts_with("remote."); ++entry) {
    if (entry->first.ends_with(".url")) remotes.push_back(git::subsection_of(entry->first));
  }
  return remotes.size() == 1 ? remotes[0] : "origin";
}

Destination destination_of(const git::Settings& settings, const std::string& branch) {
  const auto first_of = [&](const sys::Strings& keys) {
    for (const auto& key : keys) {
      if (std::string value = git::value_of(settings, key); !value.empty()) return value;
    }
    return default_remote(settings);
  };
  const auto urls_of = [&](const std::string& remote, bool pushes) {
    sys::Strings urls = values_of(settings, "remote." + remote + (pushes ? ".pushurl" : ".url"));
    if (urls.empty()) urls = values_of(settings, "remote." + remote + ".url");
    const bool is_url = remote == "." || remote.find_first_of("/:") != std::string::npos;
    return urls.empty() && is_url ? sys::Strings{remote} : urls;
  };
  const std::string section = "branch." + branch + ".";
  Destination destination{
      urls_of(first_of({section + "remote"}), false),
      urls_of(first_of({section + "pushremote", "remote.pushdefault", section + "remote"}), true),
      values_of(settings, section + "merge")};
  if (destination.merge.empty()) destination.merge = {std::string(kBranchPrefix) + branch};
  return destination;
}

bool is_redirected(const std::string& branch, const git::Settings& users,
                   const git::Settings& changed) {
  const Destination before = destination_of(users, branch);
  const Destination after = destination_of(changed, branch);
  const auto differ = [](const sys::Strings& a, const sys::Strings& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  return differ(before.fetch, after.fetch) || differ(before.push, after.push) ||
         (!before.fetch.empty() && before.merge != after.merge);
}

/// True if the refspec updates only that remote's own tracking refs: for a remote of the user's,
/// each from the branch of the same name.
bool is_plain_refspec(const std::string& refspec, const std::string& remote, bool is_users) {
  const size_t colon = refspec.find(':');
  const std::string source = refspec.substr(0, colon).substr(refspec.starts_with('+') ? 1 : 0);
  const std::string target = colon == std::string::npos ? "" : refspec.substr(colon + 1);
  const std::string tracking = "refs/remotes/" + remote + "/";
  return is_users ? source.starts_with(kBranchPrefix) &&
                        target == tracking + source.substr(kBranchPrefix.size())
                  : target.starts_with(tracking);
}

/// For the keys that name a place, whether or not a branch uses it.
bool changes_remote(const std::string& key, const git::Settings& users,
                    const git::Settings& changed) {
  const sys::Strings before = values_of(users, key);
  const sys::Strings after = values_of(changed, key);
  const std::string section = git::section_of(key);
  const std::string name = git::subsection_of(key);
  const std::string variable = git::variable_of(key);
  if (before == after) return false;
  if (key == "push.default")
    return !before.empty() || !sys::contains({"simple", "current", "nothing"}, after.back());
  if (section == "submodule") return variable == "url" && !before.empty() && !after.empty();
  if (section != "remote") return false;

  const bool is_users = users.contains("remote." + name + ".url");
  // git looks a URL on its command line up as the name of a remote first.
  if (variable == "url" || variable == "pushurl")
    return is_users || name.find(':') != std::string::npos;
  if (variable != "fetch") return false;
  return (is_users && after.empty()) ||
         !std::ranges::all_of(after, [&](const std::string& refspec) {
           return sys::contains(before, refspec) || is_plain_refspec(refspec, name, is_users);
         });
}

}  // namespace

void Redirects::note_branches(const std::string& git_dir) {
  const std::string common_dir = common_dir_by_name(git_dir);
  const auto [known, is_new] = branches_.try_emplace(common_dir);
  if (!is_new) return;
  for (const auto& [name, value] : git::RefStore(common_dir).all()) {
    if (name.starts_with(kBranchPrefix)) known->second.insert(name.substr(kBranchPrefix.size()));
  }
}

std::map<std::string, git::Settings> Redirects::take_lost_keys() {
  std::map<std::string, git::Settings> lost;
  for (auto& entry : edits_) {
    const std::string& path = entry.first;
    if (sys::stat_at(AT_FDCWD, path + ".lock")) continue;
    std::erase_if(entry.second, [&](const auto& edit) {
      const std::string& key = edit.first;
      if (git::section_of(key) != "branch" || !is_upstream_key(key) || !edit.second.runs.empty() ||
          edit.second.users.empty() ||
          git::RefStore(common_dir_by_name(sys::parent_of(path)))
              .value(std::string(kBranchPrefix) + git::subsection_of(key))
              .empty())
        return false;
      if (!settings_at(path).contains(key)) lost[path][key] = edit.second.users;
      return true;
    });
  }
  return lost;
}

void Redirects::filter(const std::string& path, git::Settings& changes) {
  const std::string common_dir = common_dir_by_name(sys::parent_of(path));
  note_branches(common_dir);
  const std::optional<host::Repository> repository({sys::parent_of(path), common_dir});
  git::ConfigReader global(user_, repository, false);
  global.read_user_files();
  git::Settings lower = git::settings_of({global.entries()});
  if (path != common_dir + "/config") lower = layered(lower, settings_at(common_dir + "/config"));

  git::Settings present = settings_at(path);
  git::Settings own = present;
  auto& edits = edits_[path];
  // A key that no longer has the run's value has been set by the user since.
  std::erase_if(
      edits, [&](const auto& edit) { return values_of(present, edit.first) != edit.second.runs; });
  for (const auto& [key, edit] : edits) own[key] = edit.users;
  const git::Settings users = layered(lower, own);

  std::set<std::string> branches = branches_[common_dir];
  for (const auto& [key, values] : layered({}, own)) {
    if (git::section_of(key) == "branch") branches.insert(git::subsection_of(key));
  }
  const bool is_new_repository = branches.empty() && layered({}, own).empty();

  const auto is_held_back = [&](const auto& change) {
    const auto& [key, values] = change;
    git::Settings trial = present;
    trial[key] = values;
    const git::Settings changed = layered(lower, trial);
    const auto redirects = [&](const std::string& branch) {
      return is_redirected(branch, users, changed);
    };
    bool is_held = !is_new_repository && changes_remote(key, users, changed);
    if (const std::string name = git::subsection_of(key); git::section_of(key) == "branch") {
      const bool is_deleted =
          values.empty() &&
          git::RefStore(common_dir).value(std::string(kBranchPrefix) + name).empty();
      const bool replaces =
          is_upstream_key(key) && users.contains(key) && users.at(key) != values_of(changed, key);
      is_held = branches.contains(name) && !is_deleted && (replaces || redirects(name));
    } else if (git::section_of(key) == "remote") {
      is_held = is_held || std::ranges::any_of(branches, redirects);
    }
    if (is_held) return true;
    edits.try_emplace(key, Edit{values_of(present, key)}).first->second.runs = values;
    present = std::move(trial);
    return false;
  };
  // A draft has all of a run's changes at once. Where a key that names a new remote leads is known
  // only once that remote has its URL.
  for (const bool urls : {true, false}) {
    std::erase_if(changes, [&](const auto& change) {
      return git::variable_of(change.first).ends_with("url") == urls && is_held_back(change);
    });
  }
}

}  // namespace jail::changes::guard
