// Takes a change to a guarded path off the host, without losing it.

#include <algorithm>
#include <cstdio>

#include "features/changes/guard/room.h"
#include "features/changes/guard/settling.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// For content that is not in the store. Under another name nothing runs it.
void move_away(const Settling& s, const Change& change, bool saved) {
  if (saved && s.ledger.store().adopt(change.path, change.after)) return;
  const sys::Fd parent = s.ledger.editor().make_directories(sys::parent_of(change.path));
  const std::string aside = sys::format("{}.held-{}", change.path, sys::random_hex(4));
  sys::check(::renameat(parent.get(), sys::name_of(change.path).c_str(), parent.get(),
                        sys::name_of(aside).c_str()),
             "move aside", change.path);
  s.result.problems.push_back(
      sys::format("cannot hold {}, so it was renamed to {}", change.path, aside));
}

void prune_new_folders(const Settling& s, const std::string& path) {
  prune_empty(sys::parent_of(path), [&](const std::string& folder) {
    return s.baseline.rules.holds(folder) && !s.baseline.inventory.searched.contains(folder) &&
           !s.was_born_before(folder) && !folder.ends_with(".git/hooks");
  });
}

}  // namespace

void revert(const Settling& s, std::vector<Change> changes) {
  const auto is_unkept = [&](const Change& c) { return found_no_room(s.ledger.store(), c.after); };
  s.attempt([&] {
    std::vector<Change> kept = changes;
    std::erase_if(kept, is_unkept);
    s.ledger.hold(s.run, kept);
  });
  const bool saved = s.result.problems.empty();
  // Removals first: they may stand where a restored file belongs.
  std::stable_partition(changes.begin(), changes.end(),
                        [](const Change& c) { return !c.before.exists(); });
  for (const auto& change : changes) {
    s.attempt([&] {
      const bool held = saved && !is_unkept(change);
      if (change.after.exists() && (!held || change.after.is_large())) move_away(s, change, held);
      s.ledger.editor().put(s.ledger.store(), change.path, change.before);
      if (!change.before.exists()) prune_new_folders(s, change.path);
      if (change.role == Role::config)
        s.baseline.inventory.files[change.path] = {change.role, change.before};
    });
  }
}

}  // namespace jail::changes::guard
