#include "features/changes/guard/inventory.h"

#include <dirent.h>
#include <fcntl.h>

#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {

Guarding Guarding::of(const policy::Filesystem& files) {
  return {policy::without_origins(files.guard), policy::without_origins(files.unguard),
          policy::without_origins(files.search_skip)};
}

Rules Rules::of(const host::Project& project, const Guarding& guarding, bool for_agent) {
  const host::Repository repository = project.repository.value_or(host::Repository());
  return {project.root.real, repository.git_dir, repository.common_dir,
          guarding.guard,    guarding.unguard,   guarding.skip,
          for_agent};
}

bool Rules::holds(const std::string& path) const {
  return (sys::is_within(path, project) && path != project) ||
         (sys::is_within(path, common_dir) && path != common_dir);
}

const std::pair<const std::string, Guarded>* Inventory::around(const std::string& path) const {
  const std::pair<const std::string, Guarded>* outermost = nullptr;
  for (std::string top = path; top.size() > 1; top = sys::parent_of(top)) {
    if (const auto found = guarded.find(top); found != guarded.end()) outermost = &*found;
  }
  return outermost;
}

bool Inventory::leads_through(const std::string& path) const {
  const auto first = guarded.lower_bound(path + "/");
  return first != guarded.end() && sys::is_within(first->first, path);
}

std::string identity_of(const std::string& path) {
  // Inode numbers are reused at once, so the time of birth goes with it.
  struct statx info {};
  const sys::Fd handle = sys::try_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  if (!handle) return "";
  sys::check(::statx(handle.get(), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &info), "inspect",
             path);
  return sys::format("{} {}.{}", info.stx_ino, info.stx_btime.tv_sec, info.stx_btime.tv_nsec);
}

bool is_sample(const std::string& path) {
  if (!path.ends_with(".sample")) return false;
  const std::string folder = sys::parent_of(path);
  return folder.ends_with("/.git/hooks") ||
         (folder.ends_with("/hooks") && sys::stat_at(AT_FDCWD, sys::parent_of(folder) + "/HEAD"));
}

host::PatternSet patterns_of(const sys::Strings& written, const std::string& root) {
  policy::List<std::string> list;
  for (const auto& text : written) list.push_back({text});
  return {list, root};
}

void capture_tree(const Store& store, const std::string& source, const std::string& path, Role role,
                  const std::function<bool(const std::string&, bool)>& leave_out, Files& files) {
  const auto info = sys::stat_at(AT_FDCWD, source);
  if (!info) return;
  if (!S_ISDIR(info->st_mode)) {
    if (const Content content = store.capture(source); content.exists())
      files[path] = {role, content};
    return;
  }
  // git runs a hook in a folder that cannot be listed.
  host::regain_access(source, S_IRUSR | S_IXUSR);
  for (const auto& entry : sys::list_directory(AT_FDCWD, source)) {
    const std::string inner = sys::join_path(path, entry.name);
    if (!leave_out(inner, entry.type == DT_DIR)) {
      capture_tree(store, sys::join_path(source, entry.name), inner, Role::plain, leave_out, files);
    }
  }
}

int64_t file_clock() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);  // No file gets an earlier time from here on.
  return host::nanoseconds(now);
}

}  // namespace jail::changes::guard
