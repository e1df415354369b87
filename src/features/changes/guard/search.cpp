// Finds the guarded paths: those that the patterns name, and git's own in every repository.
#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/git_names.h"
#include "features/changes/guard/inventory.h"
#include "git/index.h"
#include "git/user_config.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr int kMaxModuleDepth = 32;
/// Lets the search at exit take about a fiftieth of the time that the run took.
constexpr int64_t kNanosecondsPerName = 50000;

bool has(const std::vector<sys::Entry>& entries, std::string_view name) {
  return std::any_of(entries.begin(), entries.end(),
                     [&](auto& entry) { return entry.name == name; });
}

/// git takes any such folder for a repository, whatever its name.
bool looks_like_git_dir(const std::vector<sys::Entry>& entries) {
  return has(entries, "HEAD") &&
         (has(entries, "commondir") || (has(entries, "objects") && has(entries, "refs")));
}

class Search {
 public:
  /// `first` is null before the run.
  Search(const Rules& rules, const Store& store, const Inventory* first)
      : rules_(rules),
        store_(store),
        first_(first),
        guard_(patterns_of(rules.guard, rules.project)),
        unguard_(patterns_of(rules.unguard, rules.project)) {}

  void add(const std::string& path, Role role, bool blockable) {
    if (!rules_.holds(path) || found_.guarded.contains(path)) return;
    if (found_.around(path) != nullptr && !unguard_.covers(path, true)) return;
    const auto info = sys::stat_at(AT_FDCWD, path);
    const bool is_directory = info && S_ISDIR(info->st_mode);
    // A mount does not stop a write through another name for the same file.
    const bool blocked = blockable && first_ == nullptr && info &&
                         (is_directory || (S_ISREG(info->st_mode) && info->st_nlink == 1));
    const bool to_copy = blocked && is_directory;
    found_.guarded[path] = {is_directory ? Role::plain : role, is_directory,
                            info ? identity_of(path) : "", blocked};
    if (!info) return;

    Files files;
    capture_tree(
        store_, path, path, role,
        [&](auto& inner, bool folder) { return leave_out(inner, folder, to_copy); }, files);
    for (const auto& [name, file] : files) {
      found_.files[name] = file;
      if (first_ == nullptr && file.content.type == Content::Type::link)
        add_through(name, role, blockable);
    }
  }

  /// Guards whatever `path` leads to, and each link on the way.
  void add_through(const std::string& path, Role role, bool blockable) {
    const sys::Resolved end = sys::resolve(path);
    for (const auto& link : end.links) add(link.path, Role::plain, false);
    if (role == Role::pointer) return add_git_dir(end.real);
    if (!sys::is_within(rules_.common_dir, end.real)) add(end.real, role, blockable);
  }

  void add_git_dir(const std::string& folder, int depth = 0) {
    const bool ours =
        sys::is_within(folder, rules_.project) || sys::is_within(folder, rules_.common_dir);
    if (!ours || !found_.git_dirs.insert(folder).second) return;
    host::regain_access(folder, S_IXUSR);
    // Another work tree's record is left open, so that `git worktree remove` can delete it.
    const bool is_record = sys::name_of(sys::parent_of(folder)) == "worktrees";
    const bool blockable =
        folder == rules_.git_dir || (sys::is_within(folder, rules_.common_dir) && !is_record);
    for (const auto& [name, role] : kGitNames) add(sys::join_path(folder, name), role, blockable);
    add_inner_git_dirs(folder + "/worktrees", depth);
    add_inner_git_dirs(folder + "/modules", depth);
  }

  void walk_project(host::Reach reach) {
    reach.skip = rules_.skip;
    reach.probe = guard_.literal_names();
    reach.probe.insert(reach.probe.end(), {".git", "HEAD", "objects", "refs", "commondir"});
    reach.wanted = [&](const std::string& folder) {
      return guard_.leads_through(folder) ||
             (first_ != nullptr && first_->searched.contains(folder));
    };
    walk(rules_.project, reach, [&](host::Folder& folder) { visit(folder); });
  }

  void add_dot_git(const std::string& path, bool is_directory) {
    is_directory ? add_git_dir(path)
                 : add(path, Role::pointer, sys::parent_of(path) == rules_.project);
    if (const auto repository =
            is_directory ? std::nullopt : host::repository_of(sys::parent_of(path))) {
      add_git_dir(repository->git_dir);
    }
  }

  Inventory& found() { return found_; }

 private:
  bool leave_out(const std::string& path, bool is_directory, bool to_copy) {
    if (is_directory && to_copy && sys::contains(rules_.skip, sys::name_of(path)))
      found_.sealed.insert(path);
    return is_sample(path) ||
           unguard_.match(sys::parent_of(path), sys::name_of(path), is_directory) != nullptr ||
           (first_ != nullptr ? first_ : &found_)->sealed.contains(path);
  }

  /// A submodule's name may have slashes, so its git directory can lie at any depth.
  void add_inner_git_dirs(const std::string& folder, int depth) {
    const auto info = sys::stat_at(AT_FDCWD, folder);
    if (!info) return;
    if (!S_ISDIR(info->st_mode) || depth > kMaxModuleDepth) return add(folder, Role::plain, false);
    host::regain_access(folder, S_IRUSR | S_IXUSR);
    const auto entries = sys::list_directory(AT_FDCWD, folder);
    const auto is_git_file = [](const sys::Entry& entry) { return entry.type != DT_DIR; };
    if (std::any_of(entries.begin(), entries.end(), is_git_file) && has(entries, "HEAD"))
      return add_git_dir(folder, depth + 1);
    for (const auto& entry : entries)
      add_inner_git_dirs(sys::join_path(folder, entry.name), depth + 1);
  }

  void visit(host::Folder& folder) {
    if (folder.complete) found_.searched.insert(folder.path);
    if (looks_like_git_dir(folder.entries)) add_git_dir(folder.path);
    const bool in_guarded =
        found_.around(folder.path) != nullptr && !unguard_.covers(folder.path, true);
    for (const auto& [name, type] : folder.entries) {
      if (name == ".git") add_dot_git(sys::join_path(folder.path, name), type == DT_DIR);
      if (folder.skipped || in_guarded) continue;
      const auto* rule = guard_.match(folder.path, name, type != DT_REG);
      if (rule != nullptr && unguard_.match(folder.path, name, type == DT_DIR) == nullptr) {
        // Blocking pins the folders above, which would stop `git mv` and `rm -r` deep in a project.
        add(sys::join_path(folder.path, name), Role::plain,
            folder.path == rules_.project || !rule->value.is_unbounded());
      } else if (type == DT_LNK && guard_.leads_through(sys::join_path(folder.path, name))) {
        add_linked_parent(sys::join_path(folder.path, name));
      }
    }
  }

  void add_linked_parent(const std::string& link) {
    add(link, Role::plain, false);
    for (const auto& pattern : rules_.guard) {
      const std::string path = sys::normalize(rules_.project + "/" + pattern);
      if (first_ == nullptr && sys::is_within(path, link)) add_through(path, Role::plain, true);
    }
  }

  const Rules& rules_;
  const Store& store_;
  const Inventory* first_;
  host::PatternSet guard_;
  host::PatternSet unguard_;
  Inventory found_;
};

/// Included files and core.hooksPath, wherever the project holds them.
void add_named_by_config(Search& search, const Rules& rules, const host::User& user) {
  const std::optional<host::Repository> none;
  git::ConfigReader users(user, none, true);
  users.read_user_files();
  for (const auto& git_dir : std::set(search.found().git_dirs)) {
    git::ConfigReader reader = users;
    reader.read(git_dir + "/config");
    reader.read(git_dir + "/config.worktree");
    const bool is_own = git_dir == rules.git_dir || git_dir == rules.common_dir;
    const std::string named = reader.value("core.worktree");
    const std::string work_tree =
        is_own ? rules.project
               : (named.empty() ? sys::parent_of(git_dir) : sys::join_path(git_dir, named));
    for (const auto& file : reader.files()) {
      if (!search.found().guarded.contains(file)) search.add_through(file, Role::plain, is_own);
    }
    for (const auto& entry : reader.entries()) {
      if (entry.key == "core.hookspath" && !entry.value.empty()) {
        search.add_through(user.expand(entry.value, work_tree), Role::plain, is_own);
      }
    }
  }
}

host::Reach reach_of(const Rules& rules) { return host::reach_at_start({}, rules.for_agent); }

}  // namespace

Inventory first_inventory(const Rules& rules, const Store& store, const host::User& user) {
  Search search(rules, store, nullptr);
  if (!rules.common_dir.empty()) search.add_git_dir(rules.common_dir);
  search.walk_project(reach_of(rules));
  add_named_by_config(search, rules, user);

  // A mount over a tracked file would break checkout, stash and reset.
  Inventory& found = search.found();
  sys::Strings files;
  for (const auto& [path, guarded] : found.guarded) {
    const bool in_git = sys::is_within(path, rules.common_dir) || guarded.role == Role::pointer;
    if (guarded.blocked && !guarded.is_directory && !in_git) files.push_back(path);
  }
  for (const auto& tracked : git::tracked_at(rules.project, files)) {
    if (found.guarded.contains(tracked.first)) found.guarded[tracked.first].blocked = false;
  }
  return std::move(found);
}

Inventory git_inventory(const Rules& rules, const Store& store, const Inventory& first) {
  Search search(rules, store, &first);
  for (const auto& git_dir : first.git_dirs) search.add_git_dir(git_dir);
  return std::move(search.found());
}

Inventory last_inventory(const Rules& rules, const Store& store, const Inventory& first,
                         int64_t started) {
  Search search(rules, store, &first);
  for (const auto& git_dir : first.git_dirs) search.add_git_dir(git_dir);
  for (const auto& [path, guarded] : first.guarded) search.add(path, guarded.role, false);

  host::Reach reach = reach_of(rules);
  const auto more =
      static_cast<size_t>(std::max<int64_t>(file_clock() - started, 0) / kNanosecondsPerName);
  reach.budget += more;
  reach.depth += static_cast<int>(std::min<size_t>(more / 100, 100));
  reach.changed_since = started;
  search.walk_project(reach);

  // `git status` enters every submodule that the index names, however deep it lies.
  const auto repository = host::repository_of(rules.project);
  const auto index =
      repository ? sys::stat_at(AT_FDCWD, repository->git_dir + "/index") : std::nullopt;
  if (index && host::nanoseconds(index->st_ctim) >= started) {
    for (const auto& submodule : git::submodules_of(*repository)) {
      const std::string path = sys::normalize(rules.project + "/" + submodule + "/.git");
      if (const auto info = sys::stat_at(AT_FDCWD, path))
        search.add_dot_git(path, S_ISDIR(info->st_mode));
    }
  }
  return std::move(search.found());
}

}  // namespace jail::changes::guard
