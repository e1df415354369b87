// Tells a change that the command may have made to a guarded path from one that can stay.

#include <fcntl.h>

#include "features/changes/guard/git_files.h"
#include "features/changes/guard/settling.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

bool is_directory(const std::string& path) {
  const auto info = sys::stat_at(AT_FDCWD, path);
  return info && S_ISDIR(info->st_mode);
}

class Judge {
 public:
  explicit Judge(const Settling& s)
      : s_(s), first_(s.baseline.inventory), rules_(s.baseline.rules) {}

  std::vector<Change> suspects(const Inventory& now, const std::set<std::string>& covered_again) {
    std::vector<Change> found;
    for (Change& change : changes_between(first_.files, now.files)) {
      const auto* blocked = first_.around(change.path);
      if (blocked != nullptr &&
          (!blocked->second.blocked || is_open_part(blocked->first, change.path)))
        blocked = nullptr;
      const bool replaced =
          blocked != nullptr && identity_of(blocked->first) != blocked->second.identity;
      if (replaced && change.role != Role::config && covered_again.contains(change.path)) {
        s_.result.replaced.push_back(change.path);
        s_.accept(change);
      } else if ((blocked != nullptr && !replaced) || was_there(change, now) ||
                 went_with_its_folder(change) || !may_harm(change, now)) {
        s_.accept(change);
      } else {
        change.reverted = true;
        if (!change.before.exists() && change.after.exists() &&
            was_beyond_reach(change.path, now) && s_.was_born_before(change.path))
          s_.result.unknown_before.push_back(change.path);
        found.push_back(std::move(change));
      }
    }
    return found;
  }

 private:
  bool may_harm(Change& change, const Inventory& now) {
    bool harms = true;
    s_.attempt([&] { harms = narrow_to_harm(change, s_.ledger, rules_, now); });
    return harms;
  }

  /// An unguarded part of a blocked folder is the host's own, and can hold guarded paths again.
  bool is_open_part(const std::string& blocked, const std::string& path) const {
    return path != blocked && patterns_of(rules_.unguard, rules_.project).covers(path, false);
  }

  /// True for a path that the first search did not reach.
  bool was_beyond_reach(const std::string& path, const Inventory& now) const {
    const auto* top = now.around(path);
    if (top == nullptr || first_.guarded.contains(top->first)) return false;
    std::string folder = sys::parent_of(top->first);
    if (const size_t at = folder.find("/.git");
        at != std::string::npos && now.git_dirs.contains(folder))
      folder.resize(at);
    return !first_.searched.contains(folder);
  }

  /// True for such a file if nobody has touched it since.
  bool was_there(const Change& change, const Inventory& now) const {
    if (change.before.exists() || !was_beyond_reach(change.path, now)) return false;
    const auto is_old = [&](const std::string& path) {
      const auto info = sys::stat_at(AT_FDCWD, path);
      return info && host::nanoseconds(info->st_ctim) < s_.baseline.started;
    };
    const std::string& top = now.around(change.path)->first;
    return is_old(change.path) && (is_old(top) || s_.was_born_before(top));
  }

  /// A package or a nested repository that was deleted whole is not brought back in part.
  bool went_with_its_folder(const Change& change) const {
    const auto* top = first_.around(change.path);
    if (change.after.exists() || top == nullptr) return false;
    const std::string folder = sys::parent_of(top->first);
    const auto there = sys::stat_at(AT_FDCWD, folder);
    return !is_directory(folder) &&
           !(there && patterns_of(rules_.guard, rules_.project).leads_through(folder));
  }

  const Settling& s_;
  const Inventory& first_;
  const Rules& rules_;
};

}  // namespace

std::vector<Change> find_suspects(const Settling& s, const Inventory& now,
                                  const std::set<std::string>& covered_again) {
  return Judge(s).suspects(now, covered_again);
}

}  // namespace jail::changes::guard
