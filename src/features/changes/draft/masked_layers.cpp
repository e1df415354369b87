#include "features/changes/draft/masked_layers.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/draft/layer.h"
#include "features/changes/draft/merge_files.h"
#include "features/secret_files/masked_copy.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// True if the draft has deleted or replaced a folder above `path`.
bool has_lost_folder(const Draft& draft, const std::string& path) {
  for (auto top = sys::parent_of(path); draft.layout().root_of(top); top = sys::parent_of(top)) {
    const Change* known = draft.own_change(top);
    if (known != nullptr && !known->after.is_folder()) return true;
    if (top == "/") break;
  }
  return false;
}

/// False if the change began from a text that had more of the real values than this run may see.
bool began_masked(const Draft& draft, const plan::Plan& plan, const Change& change,
                  uint8_t syntax) {
  const auto base = change.before.inode == 0
                        ? content_of(draft.archive(), change.before, sys::kMaxTextFileSize)
                        : std::nullopt;
  return base && base == secret_files::mask_text(
                             plan, static_cast<secret_files::Syntax>(syntax),
                             secret_files::mask_name(plan.paths.project(), change.path), *base);
}

guard::Version masked_version(const Archive& archive, const Item& item) {
  guard::Version version = guarded_version_of(archive, item);
  if (item.is_file() && !version.exists())
    throw sys::Error("the draft's copy of a masked file cannot be read");
  return version;
}

}  // namespace

void withdraw_file(Draft& draft, const std::string& path, bool is_hidden) {
  Item host = undo::look_at(path);
  if (draft.is_copied(path) && host.exists()) {
    host.source = path;
    if (is_hidden)
      host = {.type = Item::Type::file, .mode = host.mode, .id = draft.archive().objects().add("")};
    return write_layers(draft, {{path, host, host}});
  }
  const std::string place = draft.place_of(path);
  if (const sys::Fd folder = undo::open_path(sys::parent_of(place), O_PATH | O_DIRECTORY))
    ::unlinkat(folder.get(), sys::name_of(place).c_str(), 0);
  std::erase_if(draft.state().known, [&](const Change& known) { return known.path == path; });
}

void put_masked_copies(Draft& draft, const plan::Plan& plan, plan::Additions& additions) {
  std::vector<MaskedPath>& masked = draft.state().masked;
  for (MaskedPath& file : std::exchange(masked, {})) {
    if (draft.own_change(file.path) != nullptr) {
      masked.push_back(std::move(file));
    } else if (!plan.facts.masked.contains(file.path)) {
      const auto holds_it = [&](const auto& top) {
        return sys::is_within(file.path, top.value.real);
      };
      withdraw_file(draft, file.path, std::ranges::any_of(plan.facts.hidden, holds_it));
    }
  }
  Changes copies;
  for (const auto& [path, copy] : plan.facts.masked) {
    const auto is_it = [&real = path](const auto& entry) { return entry.value.real == real; };
    if (!draft.layout().root_of(path) || std::ranges::any_of(plan.facts.read_only, is_it)) continue;
    if (const Change* own = draft.own_change(path)) {
      if (!began_masked(draft, plan, *own, copy.syntax)) continue;
    } else if (has_lost_folder(draft, path)) {
      continue;
    } else {
      const Item host = undo::look_at(path);
      const Item item{.type = Item::Type::file,
                      .mode = host.mode,
                      .size = copy.text.size(),
                      .mtime = host.mtime,
                      .id = draft.archive().objects().add(copy.text)};
      copies.push_back({path, item, item});
    }
    if (std::ranges::find(masked, path, &MaskedPath::path) == masked.end())
      masked.push_back({path, copy.syntax});
    (additions.masked[path] = copy).is_in_layer = true;
  }
  undo::sort_by_path(copies);
  if (!copies.empty()) write_layers(draft, copies);
}

Changes take_masked(const Draft& draft, Changes& changes) {
  const std::vector<MaskedPath>& masked = draft.state().masked;
  Changes taken;
  for (Change& change : std::exchange(changes, {})) {
    const bool is_masked =
        std::ranges::find(masked, change.path, &MaskedPath::path) != masked.end();
    if (is_masked) change.before.source.clear();  // That is the user's file, and not the copy.
    (is_masked ? taken : changes).push_back(std::move(change));
  }
  return taken;
}

guard::MaskedChange masked_change_of(const Draft& draft, const Change& change) {
  const auto file = std::ranges::find(draft.state().masked, change.path, &MaskedPath::path);
  return {change.path,
          {file->syntax, change.before.mtime},
          masked_version(draft.archive(), change.before),
          masked_version(draft.archive(), change.after)};
}

std::string moved_to(const Draft& draft, const guard::MaskedChange& change) {
  const size_t start = change.before.text.find(secret_files::kMarkStart);
  if (change.after.exists() || start == std::string::npos) return "";
  const std::string mark = change.before.text.substr(start, secret_files::kMarkSize);
  for (const Change& other : draft.state().known) {
    const bool is_alike = sys::name_of(other.path) == sys::name_of(change.path) ||
                          other.after.size == change.before.text.size();
    if (!is_alike || !other.after.is_file() || other.after.size > secret_files::kMaxMaskedSize)
      continue;
    const auto text = sys::read_file_at(AT_FDCWD, draft.place_of(other.path));
    if (text && text->find(mark) != std::string::npos) return other.path;
  }
  return "";
}

}  // namespace jail::changes::draft
