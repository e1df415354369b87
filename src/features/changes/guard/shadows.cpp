#include "features/changes/guard/shadows.h"

#include <fcntl.h>

#include "features/changes/undo/disk.h"
#include "git/keys.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::guard {

Shadow* Shadows::follow(const std::string& path) {
  const auto found = shadows_.find(path);
  if (found == shadows_.end()) return nullptr;
  if (view_.follow_host(found->second)) return &found->second;
  lapsed_.push_back(std::move(found->second));
  open_.erase(lapsed_.back().path);
  shadows_.erase(found);
  return nullptr;
}

const Shadow* Shadows::find(const std::string& path) { return follow(path); }

bool Shadows::is_removed(const std::string& path) const {
  const auto found = shadows_.find(path);
  return found != shadows_.end() ? found->second.is_removal() : removed_folders_.contains(path);
}

Version Shadows::version_at(const std::string& path) {
  const Shadow* shadow = follow(path);
  return shadow != nullptr ? run_.version_of(*shadow) : view_.original(path);
}

Shadow& Shadows::begin(const std::string& path, Role role, const Version& before) {
  run_.open();  // From now on nothing is pruned from the store.
  // Undo must know the host's file before the command's takes its place.
  if (run_.run().is_in_place && before.exists()) record_(path, false, [] {});
  Shadow shadow{next_id_++, path, role, run_.store().save(before)};
  if (role == Role::masked) shadow.masking = view_.masking_of(path);
  for (auto top = sys::parent_of(path); made_folders_.contains(top); top = sys::parent_of(top))
    shadow.made_from = top;
  return shadows_[path] = std::move(shadow);
}

void Shadows::show(Shadow& shadow, const Version& version, bool is_new) {
  try {
    view_.show(shadow, version);
  } catch (const sys::Error&) {
    if (is_new) drop(shadow);
    throw;
  }
  // git writes a pointer before the folder that it leads to is complete.
  if (shadow.role == Role::pointer && version.exists()) open_.insert(shadow.path);
}

void Shadows::drop(Shadow& shadow) {
  view_.withdraw(shadow);
  run_.erase(shadow);
  open_.erase(shadow.path);
  shadows_.erase(std::string(shadow.path));
}

Version Shadows::pass_on(const std::string& path, Role role, const Version& before,
                         const Version& after) {
  Version passed = judge_.allow(path, role, before, after);
  if (passed.same_as(before)) return passed;
  const Version host = Version::at(path);
  Version written = passed;
  written.mode |= S_IRUSR;
  const bool edits_keys = role == Role::config && host.is_text() && settings_in(host);
  if (edits_keys) {
    written = host.with_text(git::with_changes(
        host.text, git::changes_between(settings_in(before).value(), settings_in(passed).value())));
  }
  // A rename would drop the mounts over it: this run's copy, or those that keep credentials out.
  const auto info = sys::stat_at(AT_FDCWD, path);
  const bool keeps_mounts = edits_keys ? git::config_without_credentials(host.text) != host.text
                                       : role == Role::plain && has(path) && written.is_text() &&
                                             info && S_ISREG(info->st_mode) &&
                                             info->st_nlink == 1 && (info->st_mode & S_IWUSR) != 0;
  record_(path, !host.exists(), [&] {
    keeps_mounts ? run_.editor().overwrite(path, written.text, written.mode)
                 : run_.editor_at(path).put(path, written);
  });
  return passed;
}

void Shadows::put(const std::string& path, Role role, const Version& version) {
  Shadow* shadow = follow(path);
  if (shadow != nullptr) view_.close(*shadow, true);  // Any writer is left with the old inode.
  const Version before =
      shadow != nullptr ? run_.store().load(shadow->before) : view_.original(path);
  // While the host's file is the command's, nothing can be passed on beneath it.
  const bool can_pass = shadow == nullptr || !run_.run().is_in_place;
  const Version passed = can_pass ? pass_on(path, role, before, version) : before;
  if (passed.same_as(version) && !view_.filters(path)) {
    if (shadow != nullptr) drop(*shadow);
    if (!version.exists()) prune_folders(path, "");
    return;
  }
  if (shadow == nullptr) return show(begin(path, role, passed), version, true);
  if (!passed.same_as(before)) shadow->before = run_.store().save(passed);
  shadow->is_open = false;
  show(*shadow, version, false);
}

sys::Fd Shadows::open(const std::string& path, Role role, int flags, mode_t mode) {
  // A work tree's record cannot have a placeholder of this name, but it can have the real file.
  if (role == Role::commondir && follow(path) == nullptr && !view_.original(path).exists())
    pass_on(path, role, {}, {FileType::file, mode, "../..\n"});

  Shadow* shadow = follow(path);
  if (shadow == nullptr || shadow->is_removal()) {
    Version version = shadow == nullptr ? view_.original(path) : Version();
    if (!version.exists() && (flags & O_CREAT) == 0) throw sys::Error("it is removed", {}, ENOENT);
    // An editor checks that it has opened the inode that it has looked at.
    const auto info = run_.run().is_in_place ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
    const bool is_new = shadow == nullptr;
    const bool is_there =
        is_new && info && info->st_nlink == 1 && Version::at(path).same_as(version);
    if (is_new) shadow = &begin(path, role, version);
    // The monitor gives no mode if it sees a file, such as a removed one.
    if (!version.is_file()) version = {FileType::file, mode != 0 ? mode : 0644};
    if ((flags & O_TRUNC) != 0) version = version.with_text("");
    if (!is_there) show(*shadow, version, is_new);
  }
  open_.insert(path);
  // The monitor has checked the caller's rights, and a new file can be written whatever its mode.
  const std::string file = view_.open(*shadow);
  undo::Loans loans;
  loans.take(file, S_IRUSR | S_IWUSR);
  return sys::open_at(AT_FDCWD, file,
                      flags & (O_ACCMODE | O_APPEND | O_TRUNC | O_SYNC | O_NONBLOCK));
}

bool Shadows::change_mode(const std::string& path, Role role, mode_t mode) {
  Shadow* shadow = follow(path);
  if (shadow != nullptr) {
    const sys::Fd file = sys::open_at(AT_FDCWD, view_.open(*shadow), O_PATH);
    sys::check(::chmod(sys::proc_path(file.get()).c_str(), mode), "change the mode of", path);
    open_.insert(path);
    return true;
  }
  Version version = view_.original(path);
  if (!version.is_file() || version.is_executable() == ((mode & S_IXUSR) != 0))
    return role == Role::masked;
  version.mode = mode;
  put(path, role, version);
  return true;
}

void Shadows::cover(const std::string& path) {
  if (follow(path) != nullptr || !view_.filters(path)) return;
  const Version version = view_.original(path);
  show(begin(path, Role::config, version), version, true);
}

void Shadows::judge_again(Shadow& shadow) {
  const std::string path = shadow.path;
  const Version before = run_.store().load(shadow.before);
  const Version after = run_.version_of(shadow);
  const Version passed = pass_on(path, shadow.role, before, after);
  if (passed.same_as(after) && shadow.role == Role::plain && after.is_file()) {
    // git has noted the inode in its index, and a rebase takes another for a change.
    shadow.before = run_.store().save(passed);
    view_.keep(shadow);
  } else if (passed.same_as(after) && !view_.filters(path)) {
    drop(shadow);
    if (!after.exists()) prune_folders(path, "");
  } else if (!passed.same_as(before)) {
    shadow.before = run_.store().save(passed);
    show(shadow, after, false);
  }
}

void Shadows::catch_up(bool only_gits) {
  std::set<std::string> due = open_;
  if (!only_gits && std::exchange(has_history_moved_, false)) {
    for (const auto& [path, shadow] : shadows_) {
      if (shadow.is_removal()) due.insert(path);
    }
  }
  for (const auto& path : due) {
    Shadow& known = shadows_.at(path);
    if ((only_gits && known.role == Role::plain) || !view_.close(known, false)) continue;
    if (known.role != Role::pointer || run_.run().is_in_place) open_.erase(path);
    if (run_.run().is_in_place) continue;
    try {
      if (Shadow* shadow = follow(path)) judge_again(*shadow);
    } catch (const sys::Error&) {
      continue;  // It is judged again at the end, which reports the cause.
    }
  }
}

void Shadows::follow_host() {
  if (run_.run().is_in_place) return;
  for (auto entry = shadows_.begin(); entry != shadows_.end();) follow(std::string(entry++->first));
  view_.refresh();
}

}  // namespace jail::changes::guard
