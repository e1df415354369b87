#include "features/changes/draft/drafted_refs.h"

#include <cstddef>
#include <utility>

#include "features/changes/draft/bases.h"
#include "features/changes/draft/merge_files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

constexpr const char* kPackedRefs = "packed-refs";
constexpr const char* kTableList = "reftable/tables.list";

}  // namespace

DraftedRefs::DraftedRefs(const Draft& draft, const Changes& changes, std::string git_dir)
    : draft_(draft),
      changes_(changes),
      git_dir_(std::move(git_dir)),
      has_reftables_(draft.view(sys::join_path(git_dir_, kTableList)).exists()) {}

bool DraftedRefs::is_own(const std::string& name) const {
  const Change* known = undo::find(draft_.state().known, sys::join_path(git_dir_, name));
  return draft_.is_copied(git_dir_) ||
         (known != nullptr && known->after.type != Item::Type::skipped);
}

std::optional<std::string> DraftedRefs::text(const std::string& name, Version version) const {
  const std::string path = sys::join_path(git_dir_, name);
  const Change* known = undo::find(draft_.state().known, path);
  if (version == Version::old && known != nullptr && known->after.type != Item::Type::skipped &&
      (known->raced || !known->before.same_as(known->after))) {
    return known->before.is_folder() ? "" : base_content_of(draft_.archive(), *known, kMaxKeptSize);
  }
  const Change* change = undo::find(changes_, path);
  const Item item = change != nullptr ? change->after : draft_.view(path);
  return item.is_file() ? content_of(draft_.archive(), item, kMaxKeptSize) : "";
}

const std::optional<git::Refs>& DraftedRefs::packed(Version version) {
  const auto [refs, is_new] = packed_.try_emplace(version);
  if (const auto bytes = is_new ? text(kPackedRefs, version) : std::nullopt)
    refs->second = git::parse_packed_refs(*bytes);
  return refs->second;
}

std::optional<std::string> DraftedRefs::loose(const std::string& name, Version version) {
  const auto entry_in = [&](Version side) {
    const auto found = packed(side)->find(name);
    return found == packed(side)->end() ? "" : found->second;
  };
  // A file that the user's git has made since must not hide what the draft has packed.
  const bool is_repacked = !is_own(name) && is_own(kPackedRefs) && packed(Version::old) &&
                           packed(Version::drafted) &&
                           entry_in(Version::old) != entry_in(Version::drafted);
  return is_repacked ? "" : text(name, version);
}

const git::Stack& DraftedRefs::stack(Version version) {
  const auto [found, is_new] = tables_.try_emplace(version);
  Tables& tables = found->second;
  if (!is_new) return tables.stack;
  size_t budget = size_t{1} << 30;
  for (const auto& name : sys::split(text(kTableList, version).value_or(""), '\n')) {
    const auto bytes = name.find('/') == std::string::npos ? text("reftable/" + name, version) : "";
    auto table = bytes ? git::parse_reftable(*bytes, true, budget) : std::nullopt;
    if (!table) return tables.stack = {};
    tables.stack.push_back(&(tables.by_name[name] = std::move(*table)));
  }
  return tables.stack;
}

std::set<std::string> DraftedRefs::changed_names() {
  std::set<std::string> names;
  for (const Change& change : changes_) {
    if (change.path == git_dir_ || !sys::is_within(change.path, git_dir_)) continue;
    const std::string name = sys::relative_to(change.path, git_dir_);
    if (name == "logs/refs/stash") names.emplace(git::kStash);
    if ((name == "HEAD" || name.starts_with("refs/")) && !has_reftables_) names.insert(name);
    for (const Version version : {Version::old, Version::drafted}) {
      if (name == kPackedRefs && packed(version)) {
        for (const auto& ref : *packed(version)) names.insert(ref.first);
      }
      if (name != kTableList) continue;
      for (const git::Reftable* table : stack(version)) {
        for (const auto& ref : table->refs) names.insert(ref.first);
      }
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    if (!git::is_ref_name(name) || (name != "HEAD" && !name.starts_with("refs/"))) return true;
    return name != git::kStash && old_value(name) == value(name);
  });
  return names;
}

std::string DraftedRefs::value(const std::string& name) {
  if (has_reftables_) {
    if (stack(Version::drafted).empty())
      throw sys::Error("cannot read the draft's reftables in " + git_dir_);
    return git::value_in(stack(Version::drafted), name);
  }
  const auto file = loose(name, Version::drafted);
  const auto& rest = packed(Version::drafted);
  if (!file || !rest) throw sys::Error("cannot read the draft's refs in " + git_dir_);
  if (!file->empty()) return git::parse_loose_ref(*file);
  const auto found = rest->find(name);
  return found == rest->end() ? "" : found->second;
}

bool DraftedRefs::has_own_value(const std::string& name) {
  if (has_reftables_) return is_own(kTableList);
  return is_own(name) || (is_own(kPackedRefs) && loose(name, Version::drafted) == "");
}

std::optional<std::string> DraftedRefs::old_value(const std::string& name) {
  if (has_reftables_) {
    if (!stack(Version::old).empty()) return git::value_in(stack(Version::old), name);
  } else if (const auto file = loose(name, Version::old); file && !file->empty()) {
    return git::parse_loose_ref(*file);
  } else if (file && is_own(kPackedRefs) && packed(Version::old)) {
    const auto found = packed(Version::old)->find(name);
    return found == packed(Version::old)->end() ? "" : found->second;
  }
  // The host's packed-refs may have changed since, but the reflog says where the draft began.
  const git::Reflog added = name == "HEAD" ? git::Reflog() : added_entries(name);
  const std::string id = added.empty() ? "" : added[0].line.substr(0, added[0].line.find(' '));
  if (!git::is_object_id(id)) return {};
  return id.find_first_not_of('0') == std::string::npos ? "" : id;
}

std::optional<git::Reflog> DraftedRefs::log(const std::string& name, Version version) {
  if (has_reftables_)
    return stack(version).empty() ? std::nullopt : std::optional(git::log_in(stack(version), name));
  const auto lines = text("logs/" + name, version);
  return lines ? std::optional(git::parse_reflog(*lines)) : std::nullopt;
}

git::Reflog DraftedRefs::added_entries(const std::string& name) {
  const auto old = log(name, Version::old);
  return git::entries_only_in(log(name, Version::drafted).value_or(git::Reflog()),
                              old ? *old : git::RefStore(git_dir_).log(name));
}

git::Reflog DraftedRefs::removed_entries(const std::string& name) {
  const auto old = log(name, Version::old);
  const auto drafted = log(name, Version::drafted);
  return old && drafted ? git::entries_only_in(*old, *drafted) : git::Reflog();
}

}  // namespace jail::changes::draft
