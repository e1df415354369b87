#include "features/changes/undo/git_dirs.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <set>

#include "git/config.h"
#include "git/user_config.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::changes::undo {
namespace {

constexpr std::array kGitNotes = {"AUTO_MERGE",  "COMMIT_EDITMSG", "FETCH_HEAD", "ORIG_HEAD",
                                  "TAG_EDITMSG", "gc.log",         "gc.pid",     "info/refs"};

/// True if a folder of this path may be a git directory. `around` is the one that it lies in, or
/// "".
bool is_place_for_git_dir(std::string_view folder, const std::string& around,
                          const host::Project& project) {
  if (project.repository && folder == project.repository->common_dir) return true;
  if (around.empty()) return folder.ends_with(".git");
  const std::string_view inner = folder.substr(around.size() + 1);
  return inner.starts_with("modules/") ||
         (inner.starts_with("worktrees/") && std::ranges::count(inner, '/') == 1);
}

/// As `git stash` and `git commit PATH` make, and rename index.lock to.
bool is_temporary_index(std::string_view name) {
  return name.starts_with("index.stash.") || name.starts_with("next-index-");
}

sys::Strings identity_options(const std::string& git_dir, const std::string& common_dir) {
  const host::User user = host::User::current();
  const std::optional<host::Repository> repository({git_dir, common_dir});
  git::ConfigReader config(user, repository, false);
  config.read_user_files();
  config.read(common_dir + "/config");
  return config.identity_options();
}

/// Looks each git directory up only once.
class ChangePlaces {
 public:
  sys::Strings of(const GitChange& change) {
    auto& [common_dir, top] = known_[change.git_dir];
    if (common_dir.empty()) {
      common_dir = common_dir_of(change.git_dir);
      top = work_tree_of_git_dir(change.git_dir);
    }
    if (change.kind != GitChange::Kind::index || top.empty()) return {common_dir};
    return {common_dir, sys::join_path(top, change.name)};
  }

 private:
  std::map<std::string, std::pair<std::string, std::string>> known_;
};

}  // namespace

GitFile GitPath::kind() const {
  std::string_view name = inner;
  if (name.ends_with(".lock")) name.remove_suffix(5);
  if (name == "HEAD" || sys::is_within(name, "refs")) return GitFile::ref;
  if (name == "packed-refs" || name == "packed-refs.new") return GitFile::packed_refs;
  if (sys::is_within(name, "logs")) return GitFile::reflog;
  if (sys::is_within(name, "reftable")) return GitFile::reftable;
  if (name == "index" || is_temporary_index(name)) return GitFile::index;
  // A shared index is named by its content and never changes, as an object is.
  if (name.starts_with("sharedindex") || sys::is_within(name, "lfs/objects") ||
      sys::is_within(name, "lfs/tmp") ||
      (sys::is_within(name, "objects") && !name.ends_with("alternates") &&
       !name.ends_with(".keep")))
    return GitFile::object;
  return std::ranges::count(kGitNotes, name) > 0 ? GitFile::note : GitFile::other;
}

bool GitPath::is_temporary() const {
  if (inner.ends_with(".lock") || inner == "packed-refs.new" || inner.starts_with("lfs/tmp/") ||
      inner.starts_with("sharedindex_") || inner.starts_with("info/refs_") ||
      is_temporary_index(inner))
    return true;
  return (inner.starts_with("objects/") && inner.find("/tmp_") != std::string::npos) ||
         inner.find("/.tmp-") != std::string::npos;
}

std::optional<GitPath> split_git_path(const std::string& path, const host::Project& project,
                                      const std::function<bool(const std::string&)>& has_head) {
  std::string git_dir;
  for (size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string_view folder(path.data(), end);
    if (is_place_for_git_dir(folder, git_dir, project) && has_head(std::string(folder)))
      git_dir = folder;
  }
  if (git_dir.empty()) return {};
  return GitPath{git_dir, path.substr(git_dir.size() + 1)};
}

bool is_git_config(const std::string& path) {
  return (path.ends_with("/config") || path.ends_with("/config.worktree")) &&
         path.find(".git/") != std::string::npos;
}

std::string common_dir_of(const std::string& git_dir) {
  const std::string holder = sys::parent_of(git_dir);
  const bool is_linked = holder.ends_with("/worktrees") && !git_dir.ends_with("/.git") &&
                         !sys::stat_at(AT_FDCWD, git_dir + "/objects");
  return is_linked ? sys::parent_of(holder) : git_dir;
}

std::string work_tree_of_git_dir(const std::string& git_dir) {
  if (git_dir.ends_with("/.git")) return sys::parent_of(git_dir);
  std::string named;
  if (const auto pointer = sys::read_file_at(AT_FDCWD, git_dir + "/gitdir")) {
    named = std::string(sys::trim(*pointer)) + "/..";
  } else if (const auto set = git::settings_in(sys::read_file_at(AT_FDCWD, git_dir + "/config"))) {
    named = git::value_of(*set, "core.worktree");
  }
  const std::string top = sys::normalize(sys::join_path(git_dir, named));
  const auto repository = host::repository_of(top);
  return repository && repository->git_dir == git_dir ? top : "";
}

sys::Strings git_dirs_of(const std::string& common_dir) {
  sys::Strings dirs = {common_dir};
  for (const auto& entry : sys::list_directory(AT_FDCWD, common_dir + "/worktrees"))
    dirs.push_back(common_dir + "/worktrees/" + entry.name);
  return dirs;
}

GitChanges narrow_git_changes(GitChanges changes,
                              const std::function<bool(const std::string&)>& covers) {
  ChangePlaces places;
  std::erase_if(changes, [&](const GitChange& change) {
    return std::ranges::none_of(places.of(change), covers);
  });
  return changes;
}

sys::Strings paths_of_git_changes(const GitChanges& changes) {
  ChangePlaces places;
  std::set<std::string> paths;
  for (const GitChange& change : changes) {
    for (auto& path : places.of(change)) paths.insert(std::move(path));
  }
  return {paths.begin(), paths.end()};
}

std::optional<std::string> run_git_in(const std::string& git_dir, git::JailedGit::Access access,
                                      sys::Strings arguments, std::string_view input) {
  const std::string common_dir = common_dir_of(git_dir);
  // A link in its place would have another repository granted to git's jail.
  if (const auto found = sys::resolve(git_dir); !found.is_directory() || found.real != git_dir)
    return {};
  // Without --work-tree, git would look for the one that core.worktree names.
  arguments.insert(arguments.begin(), {"--git-dir=" + git_dir, "--work-tree=" + common_dir});
  if (access == git::JailedGit::Access::write) {
    const sys::Strings identity = identity_options(git_dir, common_dir);
    arguments.insert(arguments.begin(), identity.begin(), identity.end());
  }
  return git::JailedGit(common_dir, access, arguments).finish(input);
}

RefKey ref_key(const std::string& git_dir, const std::string& name) {
  return {git::is_per_work_tree(name) ? git_dir : common_dir_of(git_dir), name};
}

git::RefStore& RefReader::store(const std::string& git_dir) {
  return stores_.try_emplace(git_dir, git_dir).first->second;
}

std::string RefReader::value(const RefKey& key, const RefValues& instead) {
  const auto found = instead.find(key);
  return found != instead.end() ? found->second : store(key.first).value(key.second);
}

std::string RefReader::head(const std::string& git_dir, const RefValues& instead) {
  return git::resolve_ref(
      "HEAD", [&](const std::string& name) { return value(ref_key(git_dir, name), instead); });
}

}  // namespace jail::changes::undo
