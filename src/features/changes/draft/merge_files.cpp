#include "features/changes/draft/merge_files.h"

#include <cstdint>
#include <utility>

#include "features/changes/undo/disk.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/line_diff.h"
#include "features/changes/undo/merge.h"
#include "features/changes/undo/rewrite.h"
#include "sys/files.h"

namespace jail::changes::draft {
namespace {

/// Each permission bit comes from the side that has changed it.
uint32_t merge_modes(uint32_t base, uint32_t host, uint32_t drafted) {
  return (base ^ ((base ^ host) | (base ^ drafted))) & 01777;
}

bool has_same_content(const Item& a, Item b) {
  b.mode = a.mode;
  return a.same_as(b);
}

/// It may store the content of `change.after`, so that a running command cannot change it.
std::optional<Item> merged_file(const Archive& archive, Change& change, const Item& host) {
  const auto& [path, base, drafted, raced] = change;
  const uint32_t mode = merge_modes(base.mode, host.mode, drafted.mode);
  if (has_same_content(base, host) || has_same_content(drafted, host)) {
    Item item = drafted;
    item.mode = mode;
    return item;
  }
  if (has_same_content(base, drafted)) {
    Item item = host;
    item.mode = mode;
    return item;
  }
  const auto base_text = base_content_of(archive, change, undo::kMaxComparedSize);
  const auto host_text = content_of(archive, host, undo::kMaxComparedSize);
  const auto drafted_text = content_of(archive, drafted, undo::kMaxComparedSize);
  if (!base_text || !host_text || !drafted_text) return {};
  const auto text = undo::merge_text(*base_text, *host_text, *drafted_text);
  if (!text) return {};
  change.after.id = archive.objects().add(*drafted_text);
  change.after.size = drafted_text->size();
  return Item{.type = Item::Type::file,
              .mode = mode,
              .size = text->size(),
              .id = archive.objects().add(*text)};
}

}  // namespace

std::optional<std::string> content_of(const Archive& archive, const Item& item, size_t most) {
  undo::Loans loans;
  const sys::Fd file =
      item.is_file() && item.size <= most ? archive.objects().open(item, loans) : sys::Fd();
  if (!file || static_cast<size_t>(sys::stat_of(file.get()).st_size) > most) return {};
  return sys::read_all(file.get(), "a draft's file", most);
}

guard::Version guarded_version_of(const Archive& archive, const Item& item) {
  if (item.type == Item::Type::link) return {guard::FileType::link, ACCESSPERMS, item.id};
  undo::Loans loans;
  const sys::Fd file = item.is_file() ? archive.objects().open(item, loans) : sys::Fd();
  if (!file) return {};
  guard::Version version = guard::Version::of(file.get());
  version.mode = item.mode & ACCESSPERMS;
  return version;
}

std::optional<std::string> base_content_of(const Archive& archive, const Change& change,
                                           size_t most) {
  if (change.raced) return {};
  if (!change.before.exists()) return "";
  Item base = change.before;
  undo::Loans loans;
  const bool is_on_host = !archive.objects().has(base.id, base.size) &&
                          has_same_content(base, undo::identify(change.path, base, loans));
  base.source = is_on_host ? change.path : "";
  return content_of(archive, base, most);
}

Changes merge_files(const Archive& archive, Changes& changes) {
  Changes merged;
  undo::Loans loans;
  for (Change& change : changes) {
    if (change.raced || change.after.type == Item::Type::missing) continue;
    const Item host = undo::identify(change.path, change.before, loans);
    if (host.same_as(change.before) || host.type != change.after.type) continue;
    std::optional<Item> item;
    if (host.is_folder()) {
      item = host;
    } else if (host.is_file() && change.before.is_file() &&
               undo::git_dir_around(change.path, archive.project()).empty()) {
      item = merged_file(archive, change, host);
    }
    if (item) merged.push_back(std::exchange(change, Change{change.path, host, *item}));
  }
  return merged;
}

}  // namespace jail::changes::draft
