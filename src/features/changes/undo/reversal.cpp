#include "features/changes/undo/reversal.h"

#include <unordered_map>

#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/kept_files.h"
#include "features/changes/undo/merge.h"
#include "features/changes/undo/rewrite.h"
#include "git/config.h"
#include "sys/files.h"
#include "sys/hash.h"

namespace jail::changes::undo {
namespace {

bool have_same_bytes(const Item& a, const Item& b) {
  return a.id.empty() || b.id.empty() ? a.is_same_file(b) : a.id == b.id;
}

/// Empty if it is too large, was not kept, or is damaged.
std::optional<std::string> text_to_merge(const Objects& objects, const Item& item) {
  Loans loans;
  const sys::Fd file = item.size <= KeptFiles::kMaxNewSize
                           ? open_to_keep(item.source, objects.open(item, loans))
                           : sys::Fd();
  if (!file) return {};
  std::string text = sys::read_all(file.get(), "a file to merge", SIZE_MAX);
  if (sys::sha256_hex(text) != item.id) return {};
  return text;
}

/// Merges git's configuration. Empty if a text does not parse, or both sides have changed one key.
std::optional<std::string> merge_keys(const std::string& base, const std::string& ours,
                                      const std::string& theirs) {
  const auto old_keys = git::settings_in(base);
  const auto our_keys = git::settings_in(ours);
  const auto their_keys = git::settings_in(theirs);
  if (!old_keys || !our_keys || !their_keys) return {};
  const git::Settings changes = git::changes_between(*old_keys, *their_keys);
  for (const auto& [key, values] : git::changes_between(*old_keys, *our_keys)) {
    if (const auto other = changes.find(key); other != changes.end() && other->second != values)
      return {};
  }
  return git::with_changes(ours, changes);
}

}  // namespace

std::optional<Item> without_change(const Objects& objects, const std::string& path,
                                   const Item& before, const Item& after, const Item& now) {
  if (now.same_as(after)) return before;
  if (now.same_as(before)) return now;
  if (!before.is_file() || !after.is_file() || !now.is_file()) return {};
  if (before.mode != after.mode && now.mode != after.mode && now.mode != before.mode) return {};

  Item result = now;
  if (have_same_bytes(now, after) && !have_same_bytes(before, after)) {
    result = before;
  } else if (!have_same_bytes(before, after) && !have_same_bytes(now, before)) {
    const auto base = text_to_merge(objects, after);
    const auto ours = text_to_merge(objects, now);
    const auto theirs = text_to_merge(objects, before);
    if (!base || !ours || !theirs) return {};
    auto merged = is_git_config(path) ? merge_keys(*base, *ours, *theirs) : std::nullopt;
    if (!merged) merged = merge_text(*base, *ours, *theirs);
    if (!merged) return {};
    result = {.type = Item::Type::file, .size = merged->size(), .id = objects.add(*merged)};
  }
  result.mode = before.mode != after.mode ? before.mode : now.mode;
  return result;
}

void locate_contents(Changes& changes) {
  const auto may_be_unstored = [](const Item& item) {
    return item.is_file() && (item.id.empty() || item.size > KeptFiles::kMaxNewSize);
  };
  std::unordered_map<uint64_t, const Item*> on_host;
  for (Change& change : changes) {
    if (!change.after.is_file() || !Loans().look_at(change.path).is_same_file(change.after))
      continue;
    change.after.source = change.path;
    on_host[change.after.inode] = &change.after;
  }
  for (Change& change : changes) {
    const auto holder = on_host.find(change.before.inode);
    if (may_be_unstored(change.before) && holder != on_host.end() &&
        holder->second->is_same_file(change.before))
      change.before.source = holder->second->source;
  }
}

void fit_to_host(const Archive& archive, Changes& wanted) {
  Loans loans;
  for (Change& change : wanted) {
    Item& target = change.after;
    // The file that has this content may be removed first. It is in the store by then, by its id.
    if (target.is_file() && target.id.empty() && !target.source.empty())
      target.id = identify(target.source, {}, loans).id;
    if (change.raced || !change.before.is_file() || !target.is_file()) continue;
    // Of git's own files, only the configuration consists of lines that stand alone.
    if (!change.path.ends_with("/config") && !is_git_config(change.path) &&
        !git_dir_around(change.path, archive.project()).empty())
      continue;
    Item now = identify(change.path, change.before, loans);
    if (auto result = without_change(archive.objects(), change.path, target, change.before, now)) {
      target = std::move(*result);
      change.before = std::move(now);
    }
  }
}

}  // namespace jail::changes::undo
