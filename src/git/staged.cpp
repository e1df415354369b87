#include "git/staged.h"

#include <tuple>

#include "sys/format.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

constexpr uint32_t kAssumeUnchangedFlag = 0x80000000;
constexpr uint32_t kIntentToAddFlag = 0x2000;

std::string staged_line(const IndexEntry& entry) {
  std::string marks;
  if ((entry.flags & kAssumeUnchangedFlag) != 0) marks += kAssumeUnchanged;
  if ((entry.flags & kIntentToAddFlag) != 0) marks += kIntentToAdd;
  if (entry.skips_work_tree) marks += kSkipWorkTreeMark;
  return sys::format("{:06o} {} {} {}\n", entry.mode, sys::to_hex(entry.id), entry.stage(), marks);
}

Staged take_staged(IndexCursor& index, const std::string& path) {
  Staged staged;
  for (; index.entry() != nullptr && index.entry()->path == path; index.advance())
    staged += staged_line(*index.entry());
  return staged;
}

/// The usual case, which needs no formatting: a path without a conflict that has not changed.
bool is_plainly_unchanged(const IndexEntry* a, const IndexEntry* b) {
  return a != nullptr && b != nullptr && a->stage() == 0 &&
         std::tie(a->flags, a->mode, a->id, a->path) == std::tie(b->flags, b->mode, b->id, b->path);
}

}  // namespace

std::vector<StagedChange> compare_indexes(sys::Fd before, sys::Fd after,
                                          const host::Repository& repository) {
  IndexCursor old_index(std::move(before), repository);
  IndexCursor new_index(std::move(after), repository);
  std::vector<StagedChange> changes;
  for (off_t room = kMaxIndexSize; room > 0;) {
    const IndexEntry* a = old_index.entry();
    const IndexEntry* b = new_index.entry();
    if (a == nullptr && b == nullptr) break;
    if (is_plainly_unchanged(a, b)) {
      old_index.advance();
      new_index.advance();
      continue;
    }
    const std::string path =
        b == nullptr || (a != nullptr && a->path < b->path) ? a->path : b->path;
    StagedChange change{path, take_staged(old_index, path), take_staged(new_index, path)};
    if (change.before == change.after) continue;
    room -= static_cast<off_t>(sizeof change + path.size());
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace jail::git
