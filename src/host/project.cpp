#include "host/project.h"

#include <fcntl.h>

#include "git/config.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::host {
namespace {

bool can_be_project(const User& user, const std::string& path) {
  for (const char* shared : {"/tmp", "/var/tmp", "/dev/shm", "/run/user", "/home"}) {
    if (sys::is_within(shared, path)) return false;
  }
  for (const char* kernel : {"/proc", "/sys"}) {
    if (sys::is_within(path, kernel)) return false;
  }
  return !sys::is_within(user.home.real, path) && sys::parent_of(path) != "/run/user";
}

/// Resolves the path that one of git's pointer files holds. A relative path starts at `base`.
std::string follow(const std::string& file, const std::string& base, std::string_view prefix = "") {
  const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
  if (text.empty() || !text.starts_with(prefix)) return "";
  const auto target = sys::resolve(sys::join_path(base, sys::trim(text.substr(prefix.size()))));
  return target.exists() ? target.real : "";
}

/// True if core.worktree names `root`. That is how a submodule's git directory points back to its
/// work tree.
bool names_work_tree(const std::string& git_dir, const std::string& root) {
  const auto settings = git::settings_in(sys::read_file_at(AT_FDCWD, git_dir + "/config"));
  const std::string named = settings ? git::value_of(*settings, "core.worktree") : "";
  return !named.empty() && sys::resolve(sys::join_path(git_dir, named)).real == root;
}

std::string work_tree_around(const User& user, const std::string& directory) {
  for (auto path = directory; can_be_project(user, path); path = sys::parent_of(path)) {
    if (sys::stat_at(AT_FDCWD, path + "/.git")) return path;
  }
  return directory;
}

/// The current directory as $PWD spells it, which may go through symlinks.
sys::Resolved logical_directory(const User& user, const std::string& real, std::string& spelled) {
  spelled = sys::value_of(user.environment, "PWD");
  if (spelled.starts_with('/') && spelled == sys::normalize(spelled)) {
    if (sys::Resolved path = sys::resolve(spelled); path.real == real) return path;
  }
  spelled = real;
  return {real, sys::Resolved::Kind::directory};
}

}  // namespace

std::optional<Repository> repository_of(const std::string& root) {
  const std::string dot_git = root + "/.git";
  const auto info = sys::stat_at(AT_FDCWD, dot_git);
  if (!info) return {};
  if (S_ISDIR(info->st_mode)) return Repository{dot_git, dot_git};

  const std::string git_dir = follow(dot_git, root, "gitdir:");
  if (git_dir.empty()) return {};
  const std::string holder = sys::parent_of(git_dir);
  if (sys::name_of(holder) == "worktrees" && follow(git_dir + "/gitdir", git_dir) == dot_git) {
    return Repository{git_dir, sys::parent_of(holder)};
  }
  if (sys::is_within(git_dir, root) || names_work_tree(git_dir, root)) {
    return Repository{git_dir, git_dir};
  }
  return {};
}

std::string work_tree_of(const std::string& path, const std::string& project) {
  std::string folder = sys::parent_of(path);
  while (folder.size() > project.size() && !sys::stat_at(AT_FDCWD, folder + "/.git"))
    folder = sys::parent_of(folder);
  return folder.size() > project.size() ? folder : project;
}

sys::Strings work_tree_pointers(const std::string& common_dir) {
  sys::Strings pointers;
  for (const auto& entry : sys::list_directory(AT_FDCWD, common_dir + "/worktrees")) {
    const std::string git_dir = common_dir + "/worktrees/" + entry.name;
    std::string pointer = follow(git_dir + "/gitdir", git_dir);
    if (sys::name_of(pointer) == ".git" &&
        follow(pointer, sys::parent_of(pointer), "gitdir:") == git_dir) {
      pointers.push_back(std::move(pointer));
    }
  }
  return pointers;
}

Ids owner_of(const User& user, const std::string& project) {
  const auto info = project.empty() ? std::nullopt : sys::stat_at(AT_FDCWD, project);
  return user.account.ids.uid == 0 && info ? Ids{info->st_uid, info->st_gid} : user.account.ids;
}

std::string Project::identity() const {
  if (!repository || sys::is_within(repository->common_dir, root.real)) return root.real;
  const std::string& common = repository->common_dir;
  return sys::name_of(common) == ".git" ? sys::parent_of(common) : common;
}

std::optional<Project> find_project(const User& user, const std::string& chosen,
                                    const std::string& directory) {
  Project project;
  const sys::Resolved here = logical_directory(
      user, directory.empty() ? current_directory() : directory, project.directory);
  if (chosen.empty()) {
    project.root = {work_tree_around(user, here.real), sys::Resolved::Kind::directory};
  } else {
    project.root = sys::resolve(user.expand(chosen, here.real));
    if (!project.root.is_directory()) {
      throw sys::Error(sys::format("--project: {} is not a directory", chosen),
                       "name a directory that exists");
    }
  }
  if (!can_be_project(user, project.root.real)) return {};
  if (sys::is_within(here.real, project.root.real)) {
    project.root.links.insert(project.root.links.end(), here.links.begin(), here.links.end());
  } else {
    project.directory = project.root.real;
  }
  project.repository = repository_of(project.root.real);
  return project;
}

Project require_project(const User& user, const std::string& chosen) {
  auto project = find_project(user, chosen);
  if (!project)
    throw sys::Error("this folder is too wide to be a project",
                     "change to a project's folder, or name one with -C");
  return std::move(*project);
}

}  // namespace jail::host
