#include "features/changes/draft/later_rounds.h"

#include <set>
#include <string>
#include <utility>

#include "features/changes/undo/disk.h"
#include "sys/append.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// Adds the folders that the draft makes for the changes, or removes with them.
Changes with_their_folders(Changes changes, const Changes& all) {
  std::set<std::string> folders;
  for (const Change& change : changes) {
    std::string above = sys::parent_of(change.path);
    while (above != "/" && folders.insert(above).second) above = sys::parent_of(above);
  }
  for (const auto& folder : folders) {
    const Change* change = undo::find(all, folder);
    if (change == nullptr) continue;
    const bool is_there = undo::look_at(folder).exists();
    if (is_there ? change->before.is_folder() && !change->after.exists()
                 : change->after.is_folder() && !change->before.exists())
      changes.push_back(*change);
  }
  undo::sort_by_path(changes);
  return changes;
}

}  // namespace

void join_records(const Archive& archive, undo::Record& record, const undo::Record& later) {
  Changes joined = later.changes;
  for (Change& change : joined) {
    if (const Change* first = undo::find(record.changes, change.path))
      change.before = first->before;
  }
  for (const Change& change : record.changes) {
    if (undo::find(later.changes, change.path) == nullptr) joined.push_back(change);
  }
  undo::sort_by_path(joined);
  record.changes = std::move(joined);
  sys::append(record.git, later.git);
  if (record.label.ended == 0) record.label.started = later.label.started;
  record.label.ended = later.label.ended;
  archive.save(Archive::record_file(record.label.session), record);
  archive.remove(Archive::record_file(later.label.session));
}

Changes deliver_cleared(Draft& draft, const Sorter& sorter, const Changes& all, Changes guarded,
                        undo::Record& record) {
  Changes delivered;
  for (;;) {
    const Changes cleared = sorter.take_cleared(guarded);
    if (cleared.empty()) break;
    undo::Record later{.label = {.session = sys::random_hex(6), .command = "jail apply"}};
    // After a conflict nothing is changed, and these wait for review like the rest.
    deliver(draft, with_their_folders(cleared, all), {}, false, later);
    if (later.changes.empty()) break;
    join_records(draft.archive(), record, later);
    sys::append(delivered, later.changes);
  }
  undo::sort_by_path(delivered);
  return delivered;
}

}  // namespace jail::changes::draft
