#include "features/changes/undo/git_rules.h"

#include <fcntl.h>

#include <algorithm>

#include "git/index.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

bool has_part(const std::string& path, const std::string& git_dir, const std::string& part) {
  return (path + "/").find("/" + part + "/", git_dir.size()) != std::string::npos;
}

bool was_used_after(const std::string& folder, int64_t since, const Changes& steps) {
  for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
    const std::string path = sys::join_path(folder, entry.name);
    if (entry.name == "objects" || (entry.name == "index" && find(steps, path) != nullptr))
      continue;
    const Item item = look_at(path);
    if (item.is_folder() ? was_used_after(path, since, steps) : item.ctime > since) return true;
  }
  return false;
}

/// True for the file of a ref, or of its log, unless the repository has that ref packed.
bool is_of_a_new_ref(const std::string& path, const std::string& git_dir) {
  const size_t at = path.find("/refs/", git_dir.size());
  if (at == std::string::npos) return false;
  std::string top = path.substr(0, at);
  if (top.ends_with("/logs")) top = sys::parent_of(top);
  return sys::read_file_at(AT_FDCWD, top + "/packed-refs")
             .value_or("")
             .find(" " + path.substr(at + 1) + "\n") == std::string::npos;
}

/// The files and folders that belong to the repository's work trees outside the project.
sys::Strings of_other_work_trees(const host::Project& project) {
  const auto& [git_dir, common] = *project.repository;
  sys::Strings paths;
  const auto add_branch_of = [&, &top = common](const std::string& folder) {
    const std::string head = sys::read_file_at(AT_FDCWD, folder + "/HEAD").value_or("");
    if (!head.starts_with("ref: refs/")) return;
    const std::string ref(sys::trim(std::string_view(head).substr(5)));
    paths.insert(paths.end(), {top + "/" + ref, top + "/logs/" + ref});
  };
  for (const auto& pointer : host::work_tree_pointers(common)) {
    const auto other = host::repository_of(sys::parent_of(pointer));
    if (!other || sys::is_within(pointer, project.root.real)) continue;
    paths.push_back(other->git_dir);
    add_branch_of(other->git_dir);
  }
  if (git_dir != common) {
    for (const char* name :
         {"HEAD", "ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "index", "logs/HEAD"})
      paths.push_back(sys::join_path(common, name));
    if (common.ends_with("/.git")) add_branch_of(common);
  }
  if (!paths.empty()) paths.push_back(common + "/objects");
  return paths;
}

}  // namespace

std::string git_dir_around(const std::string& path, const host::Project& project) {
  if (project.repository && sys::is_within(path, project.repository->common_dir))
    return project.repository->common_dir;
  const size_t at = path.find("/.git/", project.root.real.size());
  return at == std::string::npos ? "" : path.substr(0, at + 5);
}

bool stage_the_same(const Archive& archive, const std::string& path, const Item& a, const Item& b) {
  if (!path.ends_with("/index") || !a.is_file() || !b.is_file()) return false;
  const std::string git_dir = git_dir_around(path, archive.project());
  if (git_dir.empty()) return false;
  Loans loans;
  const std::string staged = git::staged_in(archive.objects().open(a, loans), git_dir);
  return !staged.empty() && staged == git::staged_in(archive.objects().open(b, loans), git_dir);
}

void drop_noise(const Archive& archive, Changes& changes) {
  const host::Project& project = archive.project();
  const sys::Strings others =
      project.repository && !changes.empty() ? of_other_work_trees(project) : sys::Strings();
  std::erase_if(changes, [&](const Change& change) {
    const auto holds_it = [&](const std::string& top) { return sys::is_within(change.path, top); };
    return (change.after.exists() && std::any_of(others.begin(), others.end(), holds_it)) ||
           stage_the_same(archive, change.path, change.before, change.after);
  });
}

sys::Strings keep_repositories_whole(const host::Project& project, const sys::Strings& conflicts,
                                     int64_t since, Changes& steps) {
  sys::Strings torn;
  for (const auto& path : conflicts) {
    std::string git_dir = git_dir_around(path, project);
    if (!git_dir.empty() && !sys::contains(torn, git_dir)) torn.push_back(std::move(git_dir));
  }
  std::map<std::string, bool> used;
  const Changes planned = steps;
  std::erase_if(steps, [&](const Change& step) {
    const std::string git_dir = git_dir_around(step.path, project);
    if (git_dir.empty()) return false;
    const bool is_object = has_part(step.path, git_dir, "objects");
    if (sys::contains(torn, git_dir))
      return step.before.exists() ||
             !(is_object || is_of_a_new_ref(step.path, git_dir) || step.after.is_folder());
    if (step.after.exists() || !is_object) return false;
    if (!used.contains(git_dir)) used[git_dir] = was_used_after(git_dir, since, planned);
    return used[git_dir];
  });
  return torn;
}

}  // namespace jail::changes::undo
