// The part of guard.h that decides writes to folders. Folders are always real, so these rules keep
// a folder from bringing files to a guarded path, or taking them away.
#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/guard.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// True if filesystem.hide names something in the folder `from`, and would not at `to`. What was
/// there at the start is pinned by mounts, so this is for what the user has added since.
bool uncovers_hidden(const host::HideRules& hide, const std::string& from, const std::string& to) {
  if (hide.reason(from, true) != nullptr) return hide.reason(to, true) == nullptr;
  return std::ranges::any_of(hide.search({from}), [&](const auto& hidden) {
    const sys::Resolved& path = hidden.value;
    return sys::is_within(path.real, from) &&
           hide.reason(sys::rebase(path.real, from, to), path.is_directory()) == nullptr;
  });
}

}  // namespace

bool Guard::is_sensitive(const std::string& folder) const {
  return rules_.role_of(folder, Type::folder) || rules_.leads_to_guarded(folder) ||
         is_own_git_dir(folder);
}

bool Guard::is_own_git_dir(const std::string& folder) const {
  const auto& own = rules_.project().repository;
  return own && (sys::is_within(own->git_dir, folder) || sys::is_within(own->common_dir, folder));
}

std::optional<Guard::Verdict> Guard::change_folder(const Write& write, const Question& question) {
  using Kind = Write::Kind;
  const std::string& path = write.path;
  const bool is_new_repository =
      question.target.mode == 0 && sys::casefold(sys::name_of(path)) == ".git";
  if (is_new_repository &&
      !judge_.may_adopt(write.kind == Kind::mkdir ? path : write.source, sys::parent_of(path)))
    refuse(EPERM, plan_.user.show(path) + " would make git run hooks that nobody has reviewed");

  if (write.kind == Kind::rename || write.kind == Kind::exchange) {
    if (write.kind == Kind::exchange &&
        !(S_ISDIR(question.source.mode) && S_ISDIR(question.target.mode)) &&
        (rules_.role_of(path, Type::link) || rules_.role_of(write.source, Type::link)))
      throw sys::Error("a guarded exchange", {}, EINVAL);
    if (question.collides) return {};
    if (masked_.has_any_in(write.source) || masked_.has_any_in(path))
      throw sys::Error("a folder with a masked file", {}, EBUSY);
    if (uncovers_hidden(plan_.hide, write.source, path) ||
        (write.kind == Kind::exchange && uncovers_hidden(plan_.hide, path, write.source)))
      throw sys::Error("a folder with a hidden file", {}, EBUSY);
    return rename_folder(write);
  }
  if (write.kind == Kind::mkdir) {
    const bool was_removed =
        question.collides && S_ISDIR(question.target.mode) && shadows_.is_removed(path);
    if (was_removed || (!question.collides && is_sensitive(path))) shadows_.note_made_folder(path);
    if (was_removed) return Verdict{Verdict::Action::finish};
  } else if (write.kind == Kind::rmdir && shadows_.holds_only_removed(path)) {
    // A package or a clone that is deleted whole is not kept in part.
    if (!is_sensitive(path) && !masked_.has_any_in(path)) {
      shadows_.pass_removals_in(path);
      return {};
    }
    shadows_.remove_folder(path);
    return Verdict{Verdict::Action::finish};
  } else if (write.kind == Kind::chmod && is_sensitive(path)) {
    constexpr mode_t kToRead = S_IRUSR | S_IXUSR;
    if (question.sets_acl || (write.mode & kToRead) != kToRead)
      throw sys::Error("a guarded folder", {}, question.sets_acl ? EOPNOTSUPP : EPERM);
  }
  return {};
}

std::optional<Guard::Verdict> Guard::rename_folder(const Write& write) {
  const std::string& from = write.source;
  const std::string& to = write.path;
  const bool exchanges = write.kind == Write::Kind::exchange;
  judge_.survey().look_along(from);
  if (exchanges) judge_.survey().look_along(to);
  if (!is_sensitive(from)) before_move(from);
  if (exchanges && !is_sensitive(to)) before_move(to);
  if (is_own_git_dir(from) || is_own_git_dir(to)) throw sys::Error("the repository", {}, EBUSY);

  // All that a complete git directory holds has been guarded, and stays so under any name.
  const auto is_complete = [&](const std::string& folder) {
    return sys::stat_at(AT_FDCWD, folder + "/HEAD") && sys::stat_at(AT_FDCWD, folder + "/objects");
  };
  const auto is_in_git_dir = [&](const std::string& folder) {
    return rules_.is_git_dir(folder) || !rules_.git_dir_around(folder).empty();
  };
  const bool leaves_own = !rules_.common_dir().empty() && sys::is_within(from, rules_.common_dir());
  const bool moves_repository = !exchanges && is_complete(from) && !leaves_own;
  if (moves_repository && rules_.splits_reference(from))
    throw sys::Error("a repository", {}, EBUSY);

  const bool needs_look = is_sensitive(from) || is_sensitive(to) ||
                          shadows_.holds_only_removed(to) ||
                          (!moves_repository && (is_in_git_dir(from) || is_in_git_dir(to)));
  if (exchanges && (needs_look || shadows_.has_any_in(from) || shadows_.has_any_in(to)))
    throw sys::Error("a guarded exchange", {}, EINVAL);
  if (needs_look) return Verdict{Verdict::Action::piecewise};
  return {};
}

void Guard::before_move(const std::string& folder) {
  if (rules_.is_in_dependencies(folder) || rules_.is_git_dir(folder)) return;
  visit_beneath(folder, [&](const std::string& path, Type type) {
    const std::string name = sys::name_of(path);
    if (type == Type::folder) return name != ".git" && !sys::contains(rules_.guarding().skip, name);
    claim_pid_file(path);
    if (!rules_.may_be_guarded(path) || !rules_.role_of(path, type)) return false;
    if (type == Type::link) judge_.survey().follow(path, path, Role::plain);
    shadows_.note_departure(path);
    return false;
  });
}

void Guard::admit_git_dir(const std::string& folder) {
  std::vector<std::pair<std::string, Type>> unguarded;
  visit_beneath(folder, [&](const std::string& path, Type type) {
    if (type != Type::folder && !rules_.role_of(path, type)) unguarded.emplace_back(path, type);
    return true;
  });
  rules_.assume_git_dir(folder);
  for (const auto& entry : unguarded) {
    const std::string& path = entry.first;
    const auto role = rules_.role_of(path, entry.second);
    if (!role) continue;
    const Version version = Version::at(path);
    if (!version.exists() || !judge_.allow(path, *role, {}, version).same_as(version)) {
      refuse(EPERM, sys::format(
                        "{} would become a git directory, and {} in it is not known to be harmless",
                        plan_.user.show(folder), sys::relative_to(path, folder)));
    }
    // The command may have the file open, or another name for it.
    record_(path, false, [&] { run_.editor_at(path).put(path, version); });
  }
}

}  // namespace jail::changes::guard
