#include "git/refs.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::git {
namespace {

constexpr size_t kMaxRefFileSize = size_t{256} << 20;
constexpr size_t kMaxLooseRefSize = 4096;
constexpr size_t kMaxTableMemory = size_t{1} << 30;  // For all tables of one git directory.
constexpr size_t kMaxTables = 1024;

std::optional<std::string> read_at_most(const std::string& path, size_t limit) try {
  const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  if (!file) return {};
  const struct stat info = sys::stat_of(file.get());
  if (!S_ISREG(info.st_mode) || static_cast<size_t>(info.st_size) > limit) return {};
  return sys::read_all(file.get(), path, limit);
} catch (const sys::Error&) {
  return {};
}

void for_each_line(std::string_view text, const auto& visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    visit(line);
  }
}

void add_loose_refs(const RefStore& store, const std::string& git_dir, Refs& refs) {
  for (sys::Strings folders = {"refs"}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    for (const auto& entry : sys::list_directory(AT_FDCWD, sys::join_path(git_dir, folder))) {
      std::string name = sys::join_path(folder, entry.name);
      if (entry.type == DT_DIR) {
        folders.push_back(std::move(name));
      } else if (std::string value = store.loose_value(name); !value.empty()) {
        refs[name] = std::move(value);
      }
    }
  }
}

bool is_ref_value(std::string_view value) {
  return value.starts_with(kSymbolic) ? is_ref_name(value.substr(kSymbolic.size()))
                                      : is_object_id(value);
}

}  // namespace

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_ref_name(std::string_view name) {
  if (!name.starts_with("refs/"))
    return !name.empty() &&
           name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
  const std::string whole = std::string(name) + '/';
  const auto has = [&](const char* part) { return whole.find(part) != std::string::npos; };
  return std::ranges::none_of(name, [](unsigned char c) { return c <= ' ' || c == 0x7f; }) &&
         name.find_first_of("~^:?*[\\") == std::string_view::npos && !name.ends_with('.') &&
         std::ranges::none_of(std::array{"..", "/.", "//", "@{", ".lock/"}, has);
}

bool is_per_work_tree(std::string_view name) {
  return !name.starts_with("refs/") || name.starts_with("refs/bisect/") ||
         name.starts_with("refs/worktree/") || name.starts_with("refs/rewritten/");
}

std::string parse_loose_ref(std::string_view text) {
  const std::string value = text.starts_with("ref:")
                                ? std::string(kSymbolic) + std::string(sys::trim(text.substr(4)))
                                : std::string(text.substr(0, text.find_first_of(" \t\r\n")));
  return is_ref_value(value) ? value : "";
}

Refs parse_packed_refs(std::string_view text) {
  Refs refs;
  for_each_line(text, [&](std::string_view line) {
    const std::string_view id = line.substr(0, line.find(' '));
    const std::string_view name = line.substr(std::min(line.size(), id.size() + 1));
    if (is_object_id(id) && name.starts_with("refs/") && is_ref_name(name))
      refs.emplace_hint(refs.end(), name, id);
  });
  return refs;
}

Reflog parse_reflog(std::string_view text) {
  Reflog log;
  for_each_line(text, [&](std::string_view line) {
    if (is_object_id(line.substr(0, line.find(' '))))
      log.push_back({log.size(), std::string(line)});
  });
  return log;
}

std::string_view identity_of_entry(std::string_view line) {
  return line.substr(line.find(' ') + 1);
}

Reflog entries_only_in(const Reflog& log, const Reflog& other) {
  std::multiset<std::string_view> known;
  for (const LogEntry& entry : other) known.insert(identity_of_entry(entry.line));
  Reflog only;
  for (const LogEntry& entry : log) {
    if (known.extract(identity_of_entry(entry.line)).empty()) only.push_back(entry);
  }
  return only;
}

std::string new_id_of_entry(std::string_view line) {
  const std::string_view rest = identity_of_entry(line);
  const std::string_view id = rest.substr(0, rest.find(' '));
  const bool is_null = id.find_first_not_of('0') == std::string_view::npos;
  return is_object_id(id) && !is_null ? std::string(id) : "";
}

std::string_view message_of_entry(std::string_view line) {
  const size_t tab = line.find('\t');
  return tab == std::string_view::npos ? "" : line.substr(tab + 1);
}

std::optional<std::string> read_ref_file(const std::string& path) {
  return read_at_most(path, kMaxRefFileSize);
}

std::string value_in(const Stack& stack, const std::string& name) {
  std::string newest;
  for (const Reftable* one : stack) {
    if (const auto found = one->refs.find(name); found != one->refs.end()) newest = found->second;
  }
  return is_ref_value(newest) ? newest : "";
}

Reflog log_in(const Stack& stack, const std::string& name) {
  std::map<uint64_t, std::string_view> lines;
  for (const Reftable* one : stack) {
    for (auto entry = one->logs.lower_bound({name, 0});
         entry != one->logs.end() && entry->first.first == name; ++entry)
      lines[entry->first.second] = entry->second;
  }
  Reflog entries;
  for (const auto& [index, line] : lines) {
    // An entry whose ids are both null only marks that the reflog exists.
    if (line.find_first_not_of("0 ") < 2 * line.find(' ') + 1)
      entries.push_back({index, std::string(line)});
  }
  return entries;
}

bool RefStore::has_reftables() const {
  return sys::stat_at(AT_FDCWD, git_dir_ + "/reftable/tables.list").has_value();
}

Refs RefStore::all() {
  Refs refs;
  if (has_reftables()) {
    for (const Reftable* one : stack(false)) {
      for (const auto& [name, value] : one->refs) refs[name] = value;
    }
    std::erase_if(
        refs, [](const auto& ref) { return !is_ref_name(ref.first) || !is_ref_value(ref.second); });
    return refs;
  }
  // Loose refs are read first, as `git pack-refs` may be moving them.
  add_loose_refs(*this, git_dir_, refs);
  const Refs& rest = packed();
  refs.insert(rest.begin(), rest.end());
  if (std::string head = loose_value("HEAD"); !head.empty()) refs["HEAD"] = std::move(head);
  return refs;
}

std::string RefStore::value(const std::string& name) {
  if (!has_reftables()) {
    if (std::string loose = loose_value(name); !loose.empty()) return loose;
    const auto found = packed().find(name);
    return found == packed_.end() ? "" : found->second;
  }
  return value_in(stack(false), name);
}

Reflog RefStore::log(const std::string& name) {
  if (!is_ref_name(name)) return {};
  if (!has_reftables()) return parse_reflog(read_ref_file(git_dir_ + "/logs/" + name).value_or(""));
  return log_in(stack(true), name);
}

std::string RefStore::loose_value(const std::string& name) const {
  if (!is_ref_name(name)) return "";
  return parse_loose_ref(
      read_at_most(sys::join_path(git_dir_, name), kMaxLooseRefSize).value_or(""));
}

const Refs& RefStore::packed() {
  const auto version = [](const struct stat& file) {
    return std::tuple(file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
  };
  const std::string path = git_dir_ + "/packed-refs";
  struct stat info {};
  info = sys::stat_at(AT_FDCWD, path).value_or(info);
  if (version(info) != version(packed_info_))
    packed_ = parse_packed_refs(read_ref_file(path).value_or(""));
  packed_info_ = info;
  return packed_;
}

sys::Strings RefStore::table_names() const {
  const std::string path = git_dir_ + "/reftable/tables.list";
  return sys::split(read_at_most(path, 64 * kMaxTables).value_or(""), '\n');
}

const Reftable* RefStore::table(const std::string& name, bool with_logs) {
  if (name.find('/') != std::string::npos || tables_.size() > kMaxTables) return nullptr;
  Parsed& parsed = tables_[name];
  if (parsed.cost == 0 || (with_logs && !parsed.has_logs)) {
    size_t budget = kMaxTableMemory;
    for (const auto& other : tables_) budget -= std::min(budget, other.second.cost);
    const size_t whole = budget;
    const auto bytes =
        read_at_most(git_dir_ + "/reftable/" + name, std::min(budget, kMaxRefFileSize));
    if (!bytes) return nullptr;
    parsed.table = parse_reftable(*bytes, with_logs, budget);
    parsed.has_logs = with_logs;
    parsed.cost = whole - budget + bytes->size() + 1;
  }
  return parsed.table ? &*parsed.table : nullptr;
}

Stack RefStore::stack(bool with_logs) {
  constexpr int kAttempts = 3;  // A compaction may delete a table after the list has been read.
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const sys::Strings names = table_names();
    if (names.size() > kMaxTables) break;
    std::erase_if(tables_, [&](const auto& known) { return !sys::contains(names, known.first); });
    Stack found;
    for (const auto& name : names) {
      const Reftable* one = table(name, with_logs);
      if (one == nullptr || std::ranges::count(found, one) > 0) break;
      found.push_back(one);
    }
    if (found.size() == names.size()) return found;
  }
  return {};
}

Refs read_refs(const host::Repository& repository) {
  Refs refs = RefStore(repository.common_dir).all();
  if (repository.git_dir != repository.common_dir) {
    std::erase_if(refs, [](const auto& ref) { return is_per_work_tree(ref.first); });
    for (auto& [name, value] : RefStore(repository.git_dir).all()) {
      if (is_per_work_tree(name)) refs[name] = std::move(value);
    }
  }
  std::erase_if(
      refs, [](const auto& ref) { return ref.first != "HEAD" && !ref.first.starts_with("refs/"); });
  return refs;
}

}  // namespace jail::git
