#include "features/changes/draft/marks.h"

#include <algorithm>

#include "features/changes/draft/layer.h"
#include "git/index.h"
#include "git/skip_work_tree.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

using Paths = std::set<std::string>;

class Marker {
 public:
  explicit Marker(const Draft& draft)
      : draft_(draft),
        objects_(draft.archive().objects()),
        root_(draft.archive().project().root.real),
        common_dir_(draft.archive().project().repository.value_or(host::Repository()).common_dir) {}

  /// Returns the index `change.after`, in which the draft marks only the files in `hidden`; the
  /// host's own marks stay. The index is returned unchanged if git cannot edit it.
  Item marked(const Change& change, const sys::Strings& hidden) {
    Paths inherited;
    each_entry(change.before, [&](const git::IndexEntry& entry) {
      if (entry.skips_work_tree) inherited.insert(entry.path);
    });
    git::Marks marks;
    each_entry(change.after, [&](const git::IndexEntry& entry) {
      if (hidden.empty() && !entry.skips_work_tree) return;
      const std::string path = sys::join_path(root_, entry.path);
      const auto holds_it = [&](const std::string& top) { return sys::is_within(path, top); };
      if (std::ranges::any_of(hidden, holds_it)) {
        if (!entry.skips_work_tree) marks.set.push_back(entry.path);
      } else if (entry.skips_work_tree && !inherited.contains(entry.path) && is_there(path)) {
        marks.clear.push_back(entry.path);
      }
    });
    if (marks.set.empty() && marks.clear.empty()) return change.after;

    const sys::Fd file = objects_.open(change.after, loans_);
    const auto bytes =
        git::with_marks(sys::read_all(file.get(), change.path, kMaxIndexSize), marks, common_dir_);
    if (!bytes) return change.after;
    // Keep the index's mtime. With a later one, git would trust its "racily clean" entries, which
    // were made while their files were changing.
    return {.type = Item::Type::file,
            .mode = change.after.mode,
            .size = bytes->size(),
            .mtime = change.after.mtime,
            .id = objects_.add(*bytes)};
  }

 private:
  static constexpr size_t kMaxIndexSize = size_t{1} << 30;

  void each_entry(const Item& index, const std::function<void(const git::IndexEntry&)>& visit) {
    if (index.is_file() && index.size <= kMaxIndexSize)
      git::each_entry(objects_.open(index, loans_), common_dir_, visit);
  }

  /// A mark on a file that does not exist comes from a sparse checkout, and stays.
  bool is_there(const std::string& path) const {
    const Change* known = undo::find(draft_.state().known, path);
    return (known != nullptr ? known->after : undo::look_at(path)).exists();
  }

  const Draft& draft_;
  const undo::Objects& objects_;
  const std::string root_;
  const std::string common_dir_;
  undo::Loans loans_;
};

std::string index_of(const Draft& draft) {
  const auto& repository = draft.archive().project().repository;
  return repository ? repository->git_dir + "/index" : "";
}

}  // namespace

void mark_hidden(Draft& draft, const sys::Strings& hidden) {
  const Change* known = undo::find(draft.state().known, index_of(draft));
  if (known == nullptr) return;
  Change index = *known;
  if (index.after.type != Item::Type::skipped) {
    index.after.source = draft.place_of(index.path);
  } else if (git::tracked_at(draft.archive().project().root.real, hidden).empty()) {
    return;
  } else {
    index.after = index.before;
  }
  const Item marked = Marker(draft).marked(index, hidden);
  if (marked != index.after) write_layers(draft, {{index.path, index.before, marked, index.raced}});
}

void drop_marks(const Draft& draft, Change& change) {
  if (change.path == index_of(draft)) change.after = Marker(draft).marked(change, {});
}

}  // namespace jail::changes::draft
