#include "features/changes/undo/git_rules.h"

#include <fcntl.h>

#include <algorithm>
#include <optional>
#include <set>

#include "features/changes/undo/git_dirs.h"
#include "git/index.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

bool is_removed(const Changes& steps, const std::string& path) {
  const Change* step = find(steps, path);
  return step != nullptr && !step->after.exists();
}

/// True if the steps remove every file in `folder`.
bool is_emptied(const Changes& steps, const std::string& folder) {
  return std::ranges::all_of(sys::list_directory(AT_FDCWD, folder), [&](const sys::Entry& entry) {
    const std::string path = sys::join_path(folder, entry.name);
    return look_at(path).is_folder() ? is_emptied(steps, path) : is_removed(steps, path);
  });
}

/// Its git directory is one that is there now, or that the steps make.
std::optional<GitPath> git_path_of(const std::string& path, const host::Project& project,
                                   const Changes& steps) {
  return split_git_path(path, project, [&](const std::string& folder) {
    return find(steps, folder + "/HEAD") != nullptr || look_at(folder + "/HEAD").exists();
  });
}

/// What must stay for the work trees of these git directories to go on working: the whole of one
/// that the steps would remove, and otherwise its .git file.
sys::Strings work_trees_to_keep(const sys::Strings& git_dirs, const Changes& steps) {
  sys::Strings paths;
  for (const Change& step : steps) {
    if (step.after.exists() || !step.path.ends_with("/.git")) continue;
    const std::string top = sys::parent_of(step.path);
    const auto repository = host::repository_of(top);
    const auto holds_it = [&](const auto& dir) { return sys::is_within(repository->git_dir, dir); };
    if (!repository || std::ranges::none_of(git_dirs, holds_it)) continue;
    if (is_removed(steps, top)) {
      paths.push_back(top);
    } else if (step.before.is_file()) {
      paths.push_back(step.path);
    }
  }
  return paths;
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

bool holds_refs(const std::string& path, const host::Project& project) {
  const auto place = git_path_of(path, project, {});
  const GitFile kind = place ? place->kind() : GitFile::other;
  return kind == GitFile::ref || kind == GitFile::packed_refs || kind == GitFile::reflog ||
         kind == GitFile::reftable;
}

sys::Strings keep_repositories_whole(const host::Project& project, const sys::Strings& conflicts,
                                     Changes& steps) {
  std::set<std::string> found;
  for (const auto& path : conflicts) found.insert(git_dir_around(path, project));
  for (const Change& step : steps) {
    if (step.after.exists() || !step.path.ends_with("/HEAD")) continue;
    const auto place = git_path_of(step.path, project, steps);
    if (place && place->inner == "HEAD" && !is_emptied(steps, place->git_dir))
      found.insert(git_dir_around(step.path, project));
  }
  found.erase("");
  const sys::Strings torn(found.begin(), found.end());
  const sys::Strings kept = torn.empty() ? torn : work_trees_to_keep(torn, steps);

  const Changes planned = steps;
  std::erase_if(steps, [&](const Change& step) {
    if (std::ranges::any_of(kept, [&](const auto& top) { return sys::is_within(step.path, top); }))
      return true;
    const std::string git_dir = git_dir_around(step.path, project);
    const auto place = git_path_of(step.path, project, planned);
    const bool is_object = place && place->kind() == GitFile::object;
    // A lock that is put back would stop every git.
    if (place && step.path.ends_with(".lock") && step.after.is_file()) return true;
    if (found.contains(git_dir))
      return step.before.exists() ||
             !(is_object || is_of_a_new_ref(step.path, git_dir) || step.after.is_folder());
    return is_object && !step.after.exists() && !is_removed(planned, place->git_dir + "/HEAD");
  });
  return torn;
}

}  // namespace jail::changes::undo
