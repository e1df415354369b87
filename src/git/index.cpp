#include "git/index.h"

#include <fcntl.h>

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "git/index_cursor.h"
#include "git/refs.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::git {
namespace {

/// Stops when `visit` returns false. The ids are binary.
void read_index(const host::Repository& repository,
                const std::function<bool(const IndexEntry&)>& visit) {
  sys::Fd file = sys::try_open(AT_FDCWD, repository.git_dir + "/index", O_RDONLY | O_NONBLOCK);
  for (IndexCursor index(std::move(file), repository); index.entry() != nullptr; index.advance()) {
    if (!index.entry()->path.empty() && !visit(*index.entry())) return;
  }
}

std::vector<IndexEntry> index_entries(const host::Repository& repository, sys::Strings paths) {
  std::vector<IndexEntry> found;

  // Entries are sorted and "0" follows "/" in ASCII, so all that is beneath a path sorts before the
  // path with "0" appended.
  for (auto& path : paths) path += '0';
  const std::string last = *std::max_element(paths.begin(), paths.end());
  for (auto& path : paths) path.pop_back();
  const std::unordered_set<std::string_view> wanted(paths.begin(), paths.end());
  const auto is_wanted = [&](std::string_view path) {
    // A few comparisons are quicker than a hash for each folder on the way.
    if (paths.size() <= 16)
      return std::ranges::any_of(paths, [&](auto& top) { return sys::is_within(path, top); });
    for (size_t end = path.size(); end != std::string_view::npos; end = path.rfind('/')) {
      path = path.substr(0, end);
      if (wanted.contains(path)) return true;
    }
    return false;
  };
  read_index(repository, [&](const IndexEntry& entry) {
    if (is_wanted(entry.path)) {
      found.push_back(entry);
      found.back().id = sys::to_hex(entry.id);
    }
    return entry.path < last;
  });
  return found;
}

}  // namespace

std::map<std::string, IndexEntry> tracked_at(const std::string& project,
                                             const sys::Strings& paths) {
  std::map<std::string, sys::Strings> by_work_tree;
  for (const auto& path : paths) {
    const std::string top = host::work_tree_of(path, project);
    by_work_tree[top].push_back(sys::relative_to(path, top));
  }
  std::map<std::string, IndexEntry> tracked;
  for (auto& [top, inner] : by_work_tree) {
    const auto repository = host::repository_of(top);
    if (!repository) continue;
    for (auto& entry : index_entries(*repository, std::move(inner)))
      tracked[sys::join_path(top, entry.path)] = entry;
  }
  return tracked;
}

std::set<std::string> tracked_folders(const std::string& top, const sys::Strings& names) {
  std::set<std::string> folders;
  const auto repository = host::repository_of(top);
  if (!repository) return folders;
  std::string last;
  read_index(*repository, [&](const IndexEntry& entry) {
    const std::string_view folder(
        entry.path.data(), entry.is_submodule ? entry.path.size() : entry.path.rfind('/') + 1);
    if (folder == last) return true;
    last = folder;
    std::string path = top;
    for (const auto& name : sys::split(folder, '/')) {
      path += "/" + name;
      if (sys::contains(names, name)) folders.insert(path);
    }
    return true;
  });
  return folders;
}

void each_tracked(const host::Repository& repository,
                  const std::function<void(const IndexEntry&)>& visit) {
  read_index(repository, [&](const IndexEntry& entry) {
    visit(entry);
    return true;
  });
}

void each_entry(sys::Fd index, const std::string& common_dir,
                const std::function<void(const IndexEntry&)>& visit) {
  IndexReader reader(std::move(index), id_bytes_in(common_dir));
  while (const IndexEntry* entry = reader.next()) visit(*entry);
}

std::string staged_in(sys::Fd index, const std::string& common_dir) {
  std::string staged;
  each_entry(std::move(index), common_dir, [&](const IndexEntry& entry) {
    staged += std::to_string(uint64_t{entry.mode} << 32 | entry.flags) + ' ' + entry.id +
              entry.path + '\0';
  });
  return staged;
}

std::string object_id(std::string_view type, std::string_view content, size_t length) {
  std::string object = sys::format("{} {}", type, content.size()) + '\0';
  object += content;
  return length == 64 ? sys::sha256_hex(object) : sys::sha1_hex(object);
}

std::string read_tips(const host::Repository& repository) {
  sys::Strings tips;
  for (auto& [name, value] : read_refs(repository)) {
    if (is_object_id(value) && !name.starts_with("refs/replace/")) tips.push_back(std::move(value));
  }
  std::sort(tips.begin(), tips.end());
  tips.erase(std::unique(tips.begin(), tips.end()), tips.end());
  return sys::join(tips, "\n");
}

}  // namespace jail::git
