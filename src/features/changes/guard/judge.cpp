#include "features/changes/guard/judge.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/undo/disk.h"
#include "git/keys.h"
#include "git/stock_hooks.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::guard {
namespace {

/// For any other, git runs the program git-merge-NAME.
bool is_own_strategy(std::string_view name) {
  return sys::contains({"", "ort", "recursive", "resolve", "octopus", "ours", "subtree"},
                       sys::trim(name));
}

std::string without_exec_lines(std::string_view todo) {
  std::string kept;
  while (!todo.empty()) {
    const std::string_view line = todo.substr(0, std::min(todo.find('\n'), todo.size() - 1) + 1);
    todo.remove_prefix(line.size());
    // The short form is x, and the only other command that starts with e is edit.
    const std::string_view command = sys::trim(line);
    if (!command.starts_with('x') && !command.starts_with("ex")) kept += line;
  }
  return kept;
}

Version allow_sequencer(const std::string& path, const Version& before, const Version& after) {
  if (!after.is_text()) return before;
  const std::string name = sys::casefold(sys::name_of(path));
  if (name == "git-rebase-todo") return after.with_text(without_exec_lines(after.text));
  if (name == "strategy") return is_own_strategy(after.text) ? after : before;
  const auto options = settings_in(after);
  const bool is_plain = options && std::ranges::all_of(*options, [](const auto& option) {
                          return option.first.starts_with("options.") &&
                                 (option.first != "options.strategy" ||
                                  std::ranges::all_of(option.second, is_own_strategy));
                        });
  return is_plain ? after : before;
}

/// "" if git would not take it for a pointer.
std::string path_in_pointer(const Version& pointer) {
  constexpr std::string_view kPrefix = "gitdir: ";
  const std::string& text = pointer.text;
  if (!pointer.is_file()) return text;
  if (!text.starts_with(kPrefix) || text.find('\0') != std::string::npos) return "";
  return text.substr(kPrefix.size(), text.find_last_not_of("\r\n") + 1 - kPrefix.size());
}

}  // namespace

std::optional<git::Settings> settings_in(const Version& version) {
  return version.exists() && !version.is_text() ? std::nullopt : git::settings_in(version.text);
}

Judge::Judge(const host::User& user, const host::Project& project, Guarding guarding,
             const std::string& session)
    : user_(user),
      rules_(project, std::move(guarding)),
      survey_(user, rules_),
      commits_(user, rules_, session),
      redirects_(user) {}

void Judge::before_write(const std::string& path) {
  survey_.look_along(sys::parent_of(path));
  const std::string git_dir = rules_.git_dir_around(path);
  if (git_dir.empty()) return;
  redirects_.note_branches(git_dir);
  if (!rules_.common_dir().empty() && sys::is_within(path, rules_.common_dir()))
    commits_.note_tips();
}

Version Judge::allow(const std::string& path, Role role, const Version& before,
                     const Version& after) {
  if (after.same_as(before)) return after;
  if (role == Role::masked) return before;
  if (role == Role::config) return allow_config(path, before, after);
  if (role == Role::plain) return is_harmless(path, before, after) ? after : before;
  if (role == Role::sequencer) return after.exists() ? allow_sequencer(path, before, after) : after;
  // Without either, a work tree could be given another repository, with other remotes.
  if (!after.exists()) return before;
  if (role == Role::pointer) return is_harmless_pointer(path, before, after) ? after : before;

  const std::string holder = sys::parent_of(sys::parent_of(path));
  const bool is_usual = after.is_text() && after.text == "../..\n" &&
                        sys::name_of(holder) == "worktrees" &&
                        rules_.is_git_dir(sys::parent_of(holder));
  return is_usual ? after : before;
}

Version Judge::allow_config(const std::string& path, const Version& before, const Version& after) {
  const auto old_settings = settings_in(before);
  const auto new_settings = settings_in(after);
  if (!after.exists() || !old_settings || !new_settings) return before;
  git::Settings changes = git::changes_between(*old_settings, *new_settings);
  const size_t count = changes.size();
  std::erase_if(changes,
                [&](auto& change) { return !is_harmless_key(path, change.first, change.second); });
  redirects_.filter(path, changes);
  return changes.size() == count ? after : after.with_text(git::with_changes(before.text, changes));
}

bool Judge::is_harmless_key(const std::string& path, const std::string& key,
                            const sys::Strings& values) {
  const std::string git_dir = sys::parent_of(path);
  const std::string& project = rules_.project().root.real;
  const std::string top = sys::name_of(git_dir) == ".git" && git_dir != rules_.common_dir()
                              ? sys::parent_of(git_dir)
                              : (project.empty() ? git_dir : project);
  const auto remote = [&](const std::string& written) {
    if (written.find('/') == std::string::npos && written != "..")
      return !sys::stat_at(AT_FDCWD, top + "/" + written) || written == ".";
    const auto target = settled_target(user_.expand(written, top));
    if (!target || (written.starts_with('~') && !written.starts_with("~/"))) return false;
    return *target == rules_.common_dir() ||
           (!rules_.holds(*target) && !sys::is_within(*target, sys::resolve(user_.state).real));
  };
  const auto work_tree = [&](const std::string& written) {
    const auto& own = rules_.project().repository;
    const auto target = settled_target(sys::join_path(git_dir, written));
    return !(own && (git_dir == own->common_dir || git_dir == own->git_dir)) && target &&
           rules_.holds(*target) && rules_.git_dir_around(*target + "/file").empty() &&
           !rules_.role_of(*target, Rules::Type::folder) && !rules_.leads_to_guarded(*target);
  };
  return git::is_harmless(key, values, {remote, work_tree});
}

bool Judge::is_harmless(const std::string& path, const Version& before, const Version& after) {
  const auto is_stock = [&](const Version& hook) {
    return hook.is_text() && git::is_stock_hook(sys::name_of(path), hook.text);
  };
  if (is_stock(after) && (!before.exists() || is_stock(before))) return true;
  if (!rules_.git_dir_around(path).empty()) return false;

  commits_.accept(before);
  if (!after.exists()) return commits_.had(path, before) && commits_.head_lacks(path);
  if (!commits_.had(path, after)) return false;
  if (after.is_file()) return true;

  // What the link leads to is guarded from now on, so it must not hold anything planted.
  const std::string target = sys::join_path(sys::parent_of(path), after.text);
  const auto real = settled_target(target);
  if (!real || !can_be_guarded(*real)) return false;
  survey_.follow(target, path, Role::plain);
  return true;
}

bool Judge::is_harmless_pointer(const std::string& path, const Version& before,
                                const Version& after) {
  const std::string work_tree = sys::parent_of(path);
  const auto git_dir_of = [&](const std::string& written) {
    const auto target =
        written.empty() ? std::nullopt : settled_target(sys::join_path(work_tree, written));
    return target && sys::stat_at(AT_FDCWD, *target) ? target : std::nullopt;
  };
  std::string text = path_in_pointer(after);
  const auto target = git_dir_of(text);
  if (!target || !rules_.is_git_dir(*target)) return false;
  if (git_dir_of(path_in_pointer(before)).value_or(*target) != *target) return false;

  // No folder on the way there may be one that a command could later replace with a link.
  while (text.starts_with("../")) text.erase(0, 3);
  const std::string root = rules_.root_of(*target);
  const bool is_fixed = text.starts_with(".git/") || rules_.is_git_dir(root) ||
                        sys::is_within(*target, root + "/.git");
  if (!is_fixed || text.find("..") != std::string::npos || !may_adopt(*target, work_tree))
    return false;
  survey_.look_at_git_dir(*target, work_tree);
  return true;
}

bool Judge::may_adopt(const std::string& git_dir, const std::string& work_tree) {
  return std::ranges::all_of(
      named_by_config(user_, git_dir, work_tree), [&](const std::string& path) {
        const sys::Resolved end = sys::resolve(path);
        const auto is_unguarded = [&](const sys::Link& link) {
          return rules_.holds(link.path) && !rules_.role_of(link.path, Rules::Type::link);
        };
        return std::ranges::none_of(end.links, is_unguarded) && can_be_guarded(end.real);
      });
}

bool Judge::can_be_guarded(const std::string& path) {
  constexpr size_t kMaxFiles = 1000;
  const auto info = rules_.holds(path) ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
  if (!info || rules_.role_of(path, Rules::Type::folder)) return true;

  const auto is_as_committed = [&](const std::string& file) {
    const sys::Fd fd = undo::open_file(file);
    return fd && sys::stat_of(fd.get()).st_nlink == 1 && sys::has_writers(fd.get()) == false &&
           commits_.had(file, Version::of(fd.get()));
  };
  if (!S_ISDIR(info->st_mode)) return is_as_committed(path);
  size_t count = 0;
  bool is_clean = true;
  visit_beneath(path, [&](const std::string& inner, Rules::Type type) {
    is_clean =
        is_clean && ++count <= kMaxFiles && (type == Rules::Type::folder || is_as_committed(inner));
    return is_clean;
  });
  return is_clean;
}

std::optional<std::string> Judge::settled_target(const std::string& path) const {
  const sys::Resolved target = sys::resolve(path);
  const auto is_changeable = [&](const sys::Link& link) {
    return rules_.holds(link.path) || sys::is_within(link.path, "/proc");
  };
  if (std::ranges::any_of(target.links, is_changeable)) return {};
  return target.real;
}

}  // namespace jail::changes::guard
