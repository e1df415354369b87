#include "features/changes/guard/rules.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/after_rename.h"
#include "features/changes/undo/disk.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// What git runs or obeys in a git directory. `remotes` and `branches` are older ways to name a
/// remote.
constexpr std::pair<std::string_view, Role> kGitNames[] = {
    {"config", Role::config},
    {"config.worktree", Role::config},
    {"commondir", Role::commondir},
    {"hooks", Role::plain},
    {"remotes", Role::plain},
    {"branches", Role::plain},
    {"rebase-merge/git-rebase-todo", Role::sequencer},
    {"rebase-merge/strategy", Role::sequencer},
    {"sequencer/opts", Role::sequencer}};

std::string folded_name(const std::string& path) { return sys::casefold(sys::name_of(path)); }

/// `path` as the patterns see it: case-folded, and with `root` as "/".
std::string as_pattern_sees(const std::string& path, const std::string& root) {
  return "/" + sys::casefold(sys::relative_to(path, root));
}

std::vector<policy::PathPattern> compile_patterns(const sys::Strings& written) {
  std::vector<policy::PathPattern> patterns;
  for (const auto& text : written) patterns.emplace_back("/", sys::casefold(text));
  return patterns;
}

bool any_matches(const std::vector<policy::PathPattern>& patterns, const std::string& path,
                 bool is_folder) {
  const std::string name = sys::name_of(path);
  return std::ranges::any_of(patterns, [&](const policy::PathPattern& pattern) {
    return pattern.may_match_name(name) && pattern.matches(path, is_folder);
  });
}

bool has_entry(const std::string& folder, std::string_view name) {
  return static_cast<bool>(undo::open_path(sys::join_path(folder, name), O_PATH | O_NOFOLLOW));
}

}  // namespace

std::string common_dir_by_name(const std::string& git_dir) {
  const std::string holder = sys::parent_of(git_dir);
  if (sys::name_of(holder) != "worktrees") return git_dir;
  // A project's own folder may have that name.
  const bool is_linked = !git_dir.ends_with("/.git") || holder.ends_with(".git/worktrees") ||
                         has_entry(sys::parent_of(holder), "HEAD");
  return is_linked ? sys::parent_of(holder) : git_dir;
}

Rules::Rules(const host::Project& project, Guarding guarding)
    : project_(project),
      guarding_(std::move(guarding)),
      guard_(compile_patterns(guarding_.guard)),
      unguard_(compile_patterns(guarding_.unguard)) {
  add_root(project.root.real);
  add_root(common_dir());
}

std::string Rules::common_dir() const {
  return project_.repository ? project_.repository->common_dir : "";
}

void Rules::add_root(const std::string& folder) {
  if (!folder.empty() && !sys::contains(roots_, folder)) roots_.push_back(folder);
}

std::string Rules::root_of(const std::string& path) const {
  std::string outermost;
  for (const auto& root : roots_) {
    if (!sys::is_within(path, root)) continue;
    if (root == project_.root.real) return root;
    if (outermost.empty() || root.size() < outermost.size()) outermost = root;
  }
  return outermost;
}

bool Rules::holds(const std::string& path) const {
  const std::string root = root_of(path);
  return !root.empty() && root != path;
}

void Rules::move(const std::string& from, const std::string& to) {
  const auto follow = [&](std::string& path) { path = after_rename(path, from, to); };
  std::ranges::for_each(roots_, follow);
  follow(project_.root.real);
  if (project_.repository) {
    follow(project_.repository->git_dir);
    follow(project_.repository->common_dir);
  }
  for (auto& [key, reference] : std::exchange(references_, {})) {
    follow(reference.path);
    follow(reference.origin);
    references_.emplace(sys::casefold(reference.path), std::move(reference));
  }
}

std::optional<Role> Rules::role_in_git(const std::string& path, const std::string& root,
                                       Type type) const {
  if (type != Type::folder && folded_name(path) == ".git") return Role::pointer;
  const std::string whole = as_pattern_sees(path, root);
  for (const auto& [name, role] : kGitNames) {
    for (size_t at = 0; (at = whole.find(name, at + 1)) != std::string::npos;) {
      const std::string_view rest = std::string_view(whole).substr(at + name.size());
      if (whole[at - 1] != '/' || !(rest.empty() || rest.starts_with('/'))) continue;
      std::string git_dir = path;
      for (auto up = std::count(whole.begin() + static_cast<ptrdiff_t>(at) - 1, whole.end(), '/');
           up > 0; --up)
        git_dir = sys::parent_of(git_dir);
      const bool is_sample = name == "hooks" && type == Type::file && rest.ends_with(".sample");
      if (!is_sample && is_git_dir(git_dir)) return rest.empty() ? role : Role::plain;
    }
  }
  // git would write through a link, for instance a commit's message to ~/.bashrc.
  if (type == Type::link && !git_dir_around(path).empty()) return Role::plain;
  return {};
}

std::optional<Role> Rules::role_of(const std::string& path, Type type) const {
  if (!holds(path)) return {};
  const std::string root = root_of(path);
  if (const auto role = role_in_git(path, root, type)) return role;
  if (type == Type::link && leads_to_guarded(path)) return Role::plain;

  // A branch can have any name. The project's own repository cannot be renamed to a work tree.
  const bool has_patterns = common_dir().empty() || !sys::is_within(path, common_dir());
  // The deepest match counts, as an unguarded folder can hold guarded paths again.
  for (std::string top = path; top != root; top = sys::parent_of(top)) {
    const std::string seen = as_pattern_sees(top, root);
    const bool is_folder = top != path || type == Type::folder;
    if (has_patterns && any_matches(unguard_, seen, is_folder)) return {};
    for (auto [found, end] = references_.equal_range(sys::casefold(top)); found != end; ++found) {
      if (found->second.role) return top == path ? found->second.role : Role::plain;
    }
    if (has_patterns && any_matches(guard_, seen, is_folder || type == Type::link))
      return Role::plain;
  }
  return {};
}

bool Rules::may_be_guarded(const std::string& path) const {
  return std::ranges::any_of(sys::split(sys::relative_to(path, root_of(path)), '/'),
                             [&](const auto& name) { return may_be_guarded_name(name); });
}

bool Rules::may_be_guarded_name(const std::string& name) const {
  const std::string folded = sys::casefold(name);
  return std::ranges::any_of(guard_,
                             [&](const auto& pattern) { return pattern.may_match_name(folded); });
}

bool Rules::is_in_dependencies(const std::string& path) const {
  return holds(path) &&
         std::ranges::any_of(sys::split(sys::relative_to(path, root_of(path)), '/'),
                             [&](const auto& name) { return sys::contains(guarding_.skip, name); });
}

bool Rules::leads_to_guarded(const std::string& path) const {
  if (!holds(path)) return false;
  const std::string seen = as_pattern_sees(path, root_of(path));
  const auto is_begun = [&](const policy::PathPattern& pattern) {
    return pattern.is_begun_by(seen);
  };
  return std::ranges::any_of(guard_, is_begun) || std::ranges::any_of(unguard_, is_begun) ||
         splits_reference(path);
}

bool Rules::splits_reference(const std::string& folder) const {
  const std::string top = sys::casefold(folder);
  return std::ranges::any_of(references_, [&](const auto& entry) {
    return sys::is_within(entry.first, top) !=
           sys::is_within(sys::casefold(entry.second.origin), top);
  });
}

bool Rules::add(Reference reference) {
  const auto is_around = [&](const std::string& root) {
    return sys::is_within(root, reference.path);
  };
  if (std::ranges::any_of(roots_, is_around) && reference.role) return false;
  std::string key = sys::casefold(reference.path);
  for (auto [found, end] = references_.equal_range(key); found != end; ++found) {
    if (found->second.origin == reference.origin) return false;
  }
  references_.emplace(std::move(key), std::move(reference));
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the path gets shorter.
bool Rules::is_git_dir(const std::string& folder) const {
  if (root_of(folder).empty()) return false;
  if (folded_name(folder) == ".git" || folder == common_dir() || assumed_.contains(folder))
    return true;
  const std::string holder = sys::parent_of(folder);
  if (folded_name(holder) == "worktrees" && is_git_dir(sys::parent_of(holder))) return true;
  return has_entry(folder, "HEAD") &&
         (has_entry(folder, "objects") || has_entry(folder, "commondir"));
}

std::string Rules::git_dir_around(const std::string& path) const {
  for (std::string inner = path; holds(inner);) {
    inner = sys::parent_of(inner);
    if (is_git_dir(inner)) return inner;
  }
  return "";
}

bool Rules::completes_git_dir(const std::string& path) const {
  const std::string folder = sys::parent_of(path);
  const std::string name = sys::name_of(path);
  // The other entry answers to its name in another case only where the filesystem ignores case.
  const auto completes = [&](std::string_view wanted, const char* other, const char* other_case) {
    return sys::casefold(name) == sys::casefold(wanted) && has_entry(folder, other) &&
           (name == wanted || has_entry(folder, other_case));
  };
  return holds(path) &&
         (completes("HEAD", "objects", "OBJECTS") || completes("HEAD", "commondir", "COMMONDIR") ||
          completes("objects", "HEAD", "head") || completes("commondir", "HEAD", "head")) &&
         !is_git_dir(folder);
}

void Rules::assume_git_dir(const std::string& folder, bool assumes) {
  assumes ? void(assumed_.insert(folder)) : void(assumed_.erase(folder));
}

sys::Strings Rules::telltale_names() const {
  std::set<std::string> names;
  for (const auto& [name, role] : kGitNames) names.insert(sys::name_of(name));
  for (const auto& pattern : guarding_.guard) {
    sys::Strings parts = sys::split(sys::casefold(pattern), '/');
    std::erase_if(parts, [](auto& part) { return part == "*" || part == "**" || part == "."; });
    names.insert(parts.empty() ? "*" : parts.back());
  }
  for (const auto& [key, reference] : references_) {
    if (reference.role && holds(reference.path))
      names.insert(policy::literal_pattern(sys::name_of(key)));
  }
  return {names.begin(), names.end()};
}

}  // namespace jail::changes::guard
