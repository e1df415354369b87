#include "features/changes/undo/rewrite.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/history.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

using Type = Item::Type;

class Planner {
 public:
  Planner(const Archive& archive, const sys::Strings& roots, bool force)
      : archive_(archive), roots_(roots), force_(force) {}

  void consider(const Change& change) {
    const Item now = identify(change.path, change.before, loans_);
    // A socket is of no use without the process that has bound it.
    const Item target = change.after.type == Type::socket ? Item() : change.after;
    if (now.same_as(target) || (now.is_folder() && target.type == Type::skipped)) return;
    if (target.is_file() && target.id.empty() && now.is_file() && has_same_content(now, target))
      return;
    const bool as_expected = (!change.raced && now.same_as(change.before)) ||
                             stage_the_same(archive_, change.path, now, change.before);
    if (target.type == Type::skipped) {
      plan_.skipped.push_back(change.path);
    } else if (target.is_file() && !archive_.objects().open(target, loans_)) {
      plan_.unrecorded.push_back(change.path);
      unrecorded_inodes_.insert(target.inode);
    } else if ((!as_expected && (!force_ || holds_refs(change.path, archive_.project()))) ||
               !is_ours(change.path) ||
               (target.exists() && !has_folder(sys::parent_of(change.path)))) {
      plan_.conflicts.push_back(change.path);
    } else {
      plan_.steps.push_back({change.path, now, target});
      if (now.is_folder() || target.is_folder()) folders_[change.path] = target.is_folder();
    }
  }

  Rewrite finish() {
    // A file that was left out and then renamed is the only copy of itself.
    std::erase_if(plan_.steps, [&](const Change& step) {
      return step.before.is_file() && step.before.size > 0 &&
             unrecorded_inodes_.contains(step.before.inode);
    });
    sort_by_path(plan_.steps);
    sys::Strings gaps = plan_.conflicts;
    gaps.insert(gaps.end(), plan_.unrecorded.begin(), plan_.unrecorded.end());
    plan_.repositories = keep_repositories_whole(archive_.project(), gaps, plan_.steps);
    return std::move(plan_);
  }

 private:
  bool is_ours(const std::string& path) const {
    return path == sys::normalize(path) &&
           std::any_of(roots_.begin(), roots_.end(),
                       [&](const std::string& root) { return sys::is_within(path, root); });
  }

  bool has_same_content(const Item& now, const Item& target) {
    const sys::Fd content = now.size == target.size && now.mode == target.mode
                                ? archive_.objects().open(target, loans_)
                                : sys::Fd();
    return content && hash_content(content.get()) == now.id;
  }

  /// True if `path` will be a folder. Adds the steps that make it, if it is missing.
  bool has_folder(const std::string& path) {
    if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
    const Item now = loans_.look_at(path);
    const bool can_make = !now.exists() && is_ours(path) && has_folder(sys::parent_of(path));
    if (can_make) plan_.steps.push_back({path, now, {.type = Type::folder, .mode = 0755}});
    return folders_[path] = now.is_folder() || can_make;
  }

  const Archive& archive_;
  const sys::Strings& roots_;
  const bool force_;
  Loans loans_;
  std::map<std::string, bool> folders_;
  std::set<uint64_t> unrecorded_inodes_;
  Rewrite plan_;
};

}  // namespace

Item identify(const std::string& path, const Item& known, Loans& loans) {
  Item now = loans.look_at(path);
  if (!now.exists() && known.type == Type::socket) return observe(path).item();
  if (!now.is_file()) return now;
  now.source = path;
  if (known.proves_unchanged(now) && !known.id.empty() && !is_git_config(path)) {
    now.id = known.id;
  } else if (const sys::Fd file = loans.open_file(path)) {
    const auto safe = read_to_keep(path, file.get());
    now.id = safe ? sys::sha256_hex(*safe) : hash_content(file.get());
    if (safe) now.size = safe->size();
  }
  return now;
}

Rewrite plan_rewrite(const Archive& archive, const sys::Strings& roots, const Changes& wanted,
                     bool force) {
  Planner planner(archive, roots, force);
  for (const Change& change : wanted) planner.consider(change);
  return planner.finish();
}

}  // namespace jail::changes::undo
