#include "features/changes/guard/survey.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <deque>

#include "features/changes/undo/disk.h"
#include "git/index.h"
#include "git/user_config.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

using Type = Rules::Type;

/// git runs a hook in a folder that cannot be listed, so the right to list it is borrowed.
std::vector<std::pair<std::string, Type>> entries_of(const std::string& folder) {
  undo::Loans loans;
  sys::Fd dir = undo::open_path(folder, O_RDONLY | O_DIRECTORY);
  if (!dir && errno == EACCES) {
    loans.take(folder, S_IRUSR);
    dir = undo::open_path(folder, O_RDONLY | O_DIRECTORY);
  }
  std::vector<std::pair<std::string, Type>> entries;
  if (!dir) return entries;
  for (const auto& [name, type] : sys::read_directory(dir.get())) {
    entries.emplace_back(
        sys::join_path(folder, name),
        type == DT_DIR ? Type::folder : (type == DT_LNK ? Type::link : Type::file));
  }
  return entries;
}

}  // namespace

void visit_beneath(const std::string& folder,
                   const std::function<bool(const std::string&, Type)>& visit) {
  for (sys::Strings pending = {folder}; !pending.empty();) {
    const auto entries = entries_of(pending.back());
    pending.pop_back();
    for (const auto& [path, type] : entries) {
      if (visit(path, type) && type == Type::folder) pending.push_back(path);
    }
  }
}

sys::Strings named_by_config(const host::User& user, const std::string& git_dir,
                             const std::string& work_tree) {
  const std::optional<host::Repository> none;
  git::ConfigReader reader(user, none, true);
  reader.read_user_files();
  const sys::Strings own = {common_dir_by_name(git_dir) + "/config", git_dir + "/config.worktree"};
  for (const auto& file : own) reader.read(file);

  sys::Strings paths = reader.files();
  std::erase_if(paths, [&](const std::string& file) { return sys::contains(own, file); });
  for (const auto& entry : reader.entries()) {
    if (entry.key == "core.hookspath" && !entry.value.empty())
      paths.push_back(user.expand(entry.value, work_tree));
  }
  std::erase(paths, "");
  return paths;
}

// NOLINTBEGIN(misc-no-recursion): no folder is entered twice before it is due again.
void Survey::look_along(const std::string& folder) {
  if (!std::exchange(has_read_index_, true)) {
    for (const auto& root : sys::Strings(rules_.roots())) look_at(root);
    read_index();
    look_near_top();
    look_at_known_links();
  }
  const std::string root = rules_.root_of(folder);
  if (root.empty()) return;
  std::string path = root;
  look_at(path);
  for (const auto& name : sys::split(sys::relative_to(folder, root), '/')) {
    if (rules_.is_git_dir(path)) return;
    look_at(path = sys::join_path(path, name));
  }
}

void Survey::look_at(const std::string& folder) {
  constexpr std::chrono::seconds kInterval{2};
  constexpr int kCostFactor = 100;  // So that a huge folder takes a hundredth of the time at most.
  const Clock::time_point start = Clock::now();
  Clock::time_point& due = due_[folder];
  if (start < due) return;
  due = Clock::time_point::max();
  const std::shared_ptr<void> when_done(nullptr, [&](void*) {
    due = start + std::max<Clock::duration>(kInterval, (Clock::now() - start) * kCostFactor);
  });

  if (rules_.is_git_dir(folder)) {
    const bool is_bare = sys::casefold(sys::name_of(folder)) != ".git";
    return look_at_git_dir(folder, is_bare ? folder : sys::parent_of(folder));
  }
  for (const auto& [path, type] : entries_of(folder)) look_at_entry(path, type);
}

void Survey::look_at_entry(const std::string& path, Type type) {
  const std::string name = sys::name_of(path);
  if (name.size() == 4 && sys::lower(name) == ".git") {
    type == Type::folder ? look_at(path) : look_at_pointer(path);
  } else if (type == Type::link) {
    if (const auto role = rules_.role_of(path, type)) follow(path, path, *role);
  } else if (type == Type::folder && !sys::contains(rules_.guarding().skip, name) &&
             (rules_.role_of(path, type) || rules_.leads_to_guarded(path))) {
    look_at(path);
  }
}

void Survey::look_at_pointer(const std::string& path) {
  constexpr std::string_view kPrefix = "gitdir:";
  const std::string work_tree = sys::parent_of(path);
  std::string written = sys::read_link(AT_FDCWD, path);
  if (const std::string text = sys::read_file_at(AT_FDCWD, path).value_or("");
      text.starts_with(kPrefix))
    written = sys::trim(text.substr(kPrefix.size()));
  if (written.empty()) return;

  const sys::Resolved git_dir = sys::resolve(sys::join_path(work_tree, written));
  for (const auto& link : git_dir.links) {
    if (rules_.holds(link.path)) has_news_ |= rules_.add({link.path, path, Role::plain});
  }
  // Wherever its work tree is moved, "../.git/modules/NAME" leads into a git directory.
  const size_t first_name = written.find_first_not_of("./");
  const bool follows_moves = first_name > 0 && first_name != std::string::npos &&
                             written.compare(first_name - 1, 5, ".git/") == 0;
  const bool is_fixed =
      written.starts_with('/') && sys::is_within(git_dir.real, rules_.common_dir());
  if (!follows_moves && !is_fixed) has_news_ |= rules_.add({git_dir.real, path});
  look_at_git_dir(git_dir.real, work_tree);
}

void Survey::look_at_git_dir(const std::string& git_dir, const std::string& work_tree) {
  const std::string origin = work_tree == git_dir ? git_dir : work_tree + "/.git";
  for (const auto& [path, type] : entries_of(git_dir)) {
    const auto role = type == Type::file ? std::nullopt : rules_.role_of(path, Type::folder);
    if (role) type == Type::link ? follow(path, path, *role) : look_at(path);
  }
  for (const auto& path : named_by_config(user_, git_dir, work_tree)) {
    const std::string normal = sys::normalize(path);
    // A path that starts at the repository leads elsewhere once that is moved.
    const bool is_relative = path != normal && rules_.holds(origin);
    if (is_relative || rules_.holds(sys::resolve(path).real)) follow(path, origin, Role::plain);
  }
}

void Survey::follow(const std::string& path, const std::string& origin, Role role) {
  const sys::Resolved end = sys::resolve(path);
  for (const auto& link : end.links) {
    if (rules_.holds(link.path) && link.path != origin)
      has_news_ |= rules_.add({link.path, origin, Role::plain});
  }
  const bool is_absolute_link = path == origin && sys::read_link(AT_FDCWD, path).starts_with('/');
  if (is_absolute_link && !rules_.holds(end.real)) return;
  if (!rules_.add({end.real, origin, role})) return;
  has_news_ = true;
  if (end.is_directory() && rules_.holds(end.real)) {
    // It may have been read before, when its links did not count yet.
    if (auto seen = due_.find(end.real);
        seen != due_.end() && seen->second != Clock::time_point::max())
      seen->second = {};
    look_at(end.real);
  }
}
// NOLINTEND(misc-no-recursion)

void Survey::look_near_top() {
  constexpr size_t kMaxNames = 3000;
  constexpr size_t kFolderCost = 20;
  if (rules_.project().root.real.empty()) return;
  std::deque<std::string> queue = {rules_.project().root.real};
  for (size_t spent = 0; !queue.empty() && spent < kMaxNames; queue.pop_front()) {
    const auto entries = entries_of(queue.front());
    spent += kFolderCost + entries.size();
    for (const auto& [path, type] : entries) {
      const std::string name = sys::name_of(path);
      if (type == Type::link || name == ".git") {
        look_at_entry(path, type);
      } else if (type == Type::folder && !sys::contains(rules_.guarding().skip, name)) {
        queue.push_back(path);
      }
    }
  }
}

void Survey::look_at_known_links() {
  const auto is_skipped = [&](auto& name) { return sys::contains(rules_.guarding().skip, name); };
  for (const auto& link : links_) {
    if (rules_.holds(link) &&
        std::ranges::none_of(sys::split(sys::relative_to(link, rules_.root_of(link)), '/'),
                             is_skipped))
      look_at_entry(link, Type::link);
  }
}

void Survey::read_index() {
  const auto& repository = rules_.project().repository;
  if (!repository) return;
  const std::string& top = rules_.project().root.real;
  git::each_tracked(*repository, [&](const git::IndexEntry& entry) {
    if (!S_ISLNK(entry.mode) && !entry.is_submodule) return;
    const std::string path =
        sys::normalize(top + "/" + entry.path + (entry.is_submodule ? "/.git" : ""));
    const auto info = rules_.holds(path) ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
    if (info && (entry.is_submodule || S_ISLNK(info->st_mode)))
      look_at_entry(path, S_ISDIR(info->st_mode) ? Type::folder : Type::link);
  });
}

bool Survey::has_guarded_name(const std::string& path) {
  const auto info = sys::stat_at(AT_FDCWD, path);
  if (!info || !S_ISREG(info->st_mode) || info->st_nlink < 2) return false;
  const Inode inode{info->st_dev, info->st_ino};
  if (linked_inodes_.contains(inode)) return false;
  if (!guarded_inodes_) {
    std::set<Inode> found;
    for (const auto& root : rules_.roots()) {
      if (rules_.root_of(root) != root) continue;
      visit_beneath(root, [&](const std::string& other, Type type) {
        const auto seen = type == Type::file ? sys::stat_at(AT_FDCWD, other) : std::nullopt;
        if (seen && seen->st_nlink > 1 && rules_.role_of(other, type))
          found.emplace(seen->st_dev, seen->st_ino);
        return true;
      });
    }
    guarded_inodes_ = std::move(found);
  }
  return guarded_inodes_->contains(inode);
}

void Survey::note_link(const std::string& path) {
  const auto info = sys::stat_at(AT_FDCWD, path);
  if (info && info->st_nlink == 1) linked_inodes_.emplace(info->st_dev, info->st_ino);
}

}  // namespace jail::changes::guard
