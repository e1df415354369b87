#include "features/changes/undo/git_journal.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <set>

#include "git/staged.h"
#include "sys/files.h"

namespace jail::changes::undo {
namespace {

constexpr size_t kMaxOpenLogs = 256;
constexpr size_t kMaxLogLine = 65536;

bool is_on_disk(const std::string& path) { return sys::stat_at(AT_FDCWD, path).has_value(); }

std::string whole_path(const GitPath& path) { return path.git_dir + "/" + path.inner; }

RefKey ref_of_log(const GitPath& log) {
  return {log.git_dir, log.inner.substr(log.inner.find('/') + 1)};
}

/// The whole line at `offset`, or "".
std::string log_line_at(const RefKey& ref, off_t offset) {
  const sys::Fd file =
      sys::try_open(AT_FDCWD, ref.first + "/logs/" + ref.second, O_RDONLY | O_NONBLOCK);
  std::string text(kMaxLogLine, '\0');
  text.resize(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), offset), 0));
  return text.substr(0, text.find('\n') + 1);
}

bool is_loose_commit(const std::string& path) {
  constexpr std::string_view kHeader = "commit ";
  const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  std::array<Bytef, 1024> packed{};  // Room for a Huffman table and the first few codes.
  uLong packed_size = std::max<ssize_t>(::pread(file.get(), packed.data(), packed.size(), 0), 0);
  std::array<Bytef, kHeader.size()> start{};
  uLongf size = start.size();
  ::uncompress2(start.data(), &size, packed.data(), &packed_size);  // It fills `start` and fails.
  return std::ranges::equal(start, kHeader);
}

}  // namespace

bool GitJournal::replace_ref(const GitPath& ref, const std::string& source) {
  const std::string value = git::parse_loose_ref(git::read_ref_file(source).value_or(""));
  git::RefStore& store = refs_.store(ref.git_dir);
  if (value.empty() || !git::is_ref_name(ref.inner) || store.has_reftables()) return false;
  // If it is a folder, the rename fails; git then removes the folder and tries again.
  const auto old = sys::stat_at(AT_FDCWD, whole_path(ref));
  if (old && !S_ISDIR(old->st_mode) && store.loose_value(ref.inner).empty()) return false;
  note_refs(ref.git_dir, {{ref.inner, value}});
  return true;
}

bool GitJournal::remove_ref(const GitPath& ref) {
  git::RefStore& store = refs_.store(ref.git_dir);
  if (ref.inner == "HEAD" || !is_on_disk(whole_path(ref) + ".lock") ||
      store.loose_value(ref.inner).empty())
    return false;
  const git::Refs& packed = store.packed();
  const auto rest = packed.find(ref.inner);
  note_refs(ref.git_dir, {{ref.inner, rest == packed.end() ? "" : rest->second}});
  return true;
}

bool GitJournal::replace_packed_refs(const std::string& git_dir, const std::string& source) {
  const auto text = git::read_ref_file(source);
  if (!text) return false;
  git::RefStore& store = refs_.store(git_dir);
  git::Refs values = git::parse_packed_refs(*text);
  for (const auto& [name, id] : store.packed()) {
    if (const auto found = values.try_emplace(name).first; found->second == id) values.erase(found);
  }
  std::erase_if(values, [&](const auto& ref) { return !store.loose_value(ref.first).empty(); });
  note_refs(git_dir, values);
  return true;
}

bool GitJournal::replace_table_list(const std::string& git_dir, const std::string& source) {
  git::RefStore& store = refs_.store(git_dir);
  const git::Stack before = store.stack(true);
  const auto list = sys::read_file_at(AT_FDCWD, source);
  if (!list || before.size() != store.table_names().size()) return false;
  git::Stack after;
  for (const auto& name : sys::split(*list, '\n')) {
    const git::Reftable* table = store.table(name, true);
    if (table == nullptr || std::ranges::count(after, table) > 0) return false;
    after.push_back(table);
  }
  // Only a name in a table that comes, goes or moves can change.
  const auto [gone, added] = std::ranges::mismatch(before, after);
  git::Stack differing(gone, before.end());
  differing.insert(differing.end(), added, after.end());
  git::Refs values;
  std::set<std::string> logs;
  for (const git::Reftable* table : differing) {
    for (const auto& ref : table->refs) {
      std::string value = git::value_in(after, ref.first);
      if (value != git::value_in(before, ref.first)) values[ref.first] = std::move(value);
    }
    for (const auto& entry : table->logs) logs.insert(entry.first.first);
  }
  for (const auto& name : logs)
    note_log({git_dir, name}, git::log_in(before, name), git::log_in(after, name));
  note_refs(git_dir, values);
  return true;
}

bool GitJournal::is_listed_table(const GitPath& table) {
  return sys::contains(refs_.store(table.git_dir).table_names(),
                       std::string_view(table.inner).substr(table.inner.find('/') + 1));
}

bool GitJournal::replace_log(const GitPath& log, const std::string& source) {
  const auto before = git::read_ref_file(whole_path(log));
  const auto after = source.empty() ? std::string() : git::read_ref_file(source);
  const auto old = sys::stat_at(AT_FDCWD, whole_path(log));
  if (!after || (!before && old && !S_ISDIR(old->st_mode))) return false;
  note_log(ref_of_log(log), git::parse_reflog(before.value_or("")), git::parse_reflog(*after));
  return true;
}

void GitJournal::append_to_log(const GitPath& log, off_t offset) {
  if (appends_.size() >= kMaxOpenLogs) appends_.clear();
  appends_[ref_of_log(log)] = offset;
}

void GitJournal::unlock_ref(const GitPath& lock) {
  appends_.erase({lock.git_dir, lock.inner.substr(0, lock.inner.rfind(".lock"))});
}

bool GitJournal::replace_index(const std::string& git_dir, const std::string& source) {
  IndexPair pair{git_dir, git::open_index(git_dir + "/index"), git::open_index(source)};
  if (!pair.after || (!pair.before && is_on_disk(git_dir + "/index"))) return false;
  index_ = std::move(pair);
  return true;
}

void GitJournal::note_if_commit(const GitPath& file) {
  constexpr std::string_view kObjects = "objects/";
  if (!file.inner.starts_with(kObjects)) return;
  std::string id = file.inner.substr(kObjects.size());
  std::erase(id, '/');
  if (git::is_object_id(id) && is_loose_commit(whole_path(file)))
    changes_.push_back({GitChange::Kind::commit, file.git_dir, id, "", id});
}

void GitJournal::settle() {
  if (auto pair = std::exchange(index_, std::nullopt)) note_index(std::move(*pair));
  std::erase_if(appends_, [&](const auto& append) {
    const std::string line = log_line_at(append.first, append.second);
    note_log(append.first, {}, git::parse_reflog(line));
    return !line.empty();
  });
}

void GitJournal::note_refs(const std::string& git_dir, const git::Refs& values) {
  RefValues changed;
  bool may_move_head = false;
  for (const auto& [name, value] : values) {
    // The value of refs/stash follows from its reflog.
    if (name == git::kStash || !git::is_ref_name(name) ||
        GitPath{git_dir, name}.kind() == GitFile::note)
      continue;
    std::string old = refs_.value({git_dir, name});
    if (old == value) continue;
    changes_.push_back({GitChange::Kind::ref, git_dir, name, std::move(old), value});
    changed[{git_dir, name}] = value;
    may_move_head = may_move_head || name == "HEAD" || name.starts_with("refs/heads/");
  }
  if (!may_move_head) return;
  for (const auto& one : git_dirs_of(common_dir_of(git_dir))) {
    GitChange move{GitChange::Kind::checkout, one, "HEAD", refs_.head(one),
                   refs_.head(one, changed)};
    if (move.before != move.after) changes_.push_back(std::move(move));
  }
}

void GitJournal::note_log(const RefKey& key, const git::Reflog& before, const git::Reflog& after) {
  const auto& [git_dir, name] = key;
  if (!git::is_ref_name(name)) return;
  // The newest first, so that each position is right when they are put back in reverse.
  const git::Reflog removed = git::entries_only_in(before, after);
  for (auto entry = removed.rbegin(); entry != removed.rend(); ++entry)
    changes_.push_back({GitChange::Kind::reflog, git_dir, name, entry->line, "", entry->position});
  for (const auto& entry : git::entries_only_in(after, before))
    changes_.push_back({GitChange::Kind::reflog, git_dir, name, "", entry.line, entry.position});
}

void GitJournal::note_index(IndexPair pair) {
  auto staged = git::compare_indexes(std::move(pair.before), std::move(pair.after),
                                     {pair.git_dir, common_dir_of(pair.git_dir)});
  if (staged.empty()) return;
  const std::string head = refs_.head(pair.git_dir);
  changes_.push_back({GitChange::Kind::checkout, pair.git_dir, "HEAD", head, head});
  for (auto& [path, before, after] : staged) {
    changes_.push_back({GitChange::Kind::index, pair.git_dir, std::move(path), std::move(before),
                        std::move(after)});
  }
}

}  // namespace jail::changes::undo
