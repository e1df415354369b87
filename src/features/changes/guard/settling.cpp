#include "features/changes/guard/settling.h"

#include <fcntl.h>

namespace jail::changes::guard {

void Settling::accept(const Change& change) const {
  Files& files = baseline.inventory.files;
  files.erase(change.path);
  if (change.after.exists()) files[change.path] = {change.role, change.after};
}

bool Settling::attempt(const std::function<void()>& step) const try {
  step();
  return true;
} catch (const sys::Error& error) {
  result.problems.emplace_back(error.what());
  return false;
}

bool Settling::was_born_before(const std::string& path) const {
  struct statx info {};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &info) == 0 &&
         (info.stx_mask & STATX_BTIME) != 0 &&
         host::nanoseconds({info.stx_btime.tv_sec, info.stx_btime.tv_nsec}) < baseline.started;
}

std::vector<Change> changes_between(const Files& before, const Files& after) {
  std::vector<Change> changes;
  for (const auto& [path, file] : before) {
    if (!after.contains(path)) changes.push_back({path, file.role, file.content, {}});
  }
  for (const auto& [path, file] : after) {
    const auto old = before.find(path);
    const Content content = old == before.end() ? Content() : old->second.content;
    if (!content.same_as(file.content)) changes.push_back({path, file.role, content, file.content});
  }
  return changes;
}

}  // namespace jail::changes::guard
