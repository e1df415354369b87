#include "git/index.h"

#include <fcntl.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "git/index_reader.h"
#include "git/refs.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::git {
namespace {

/// Called with each entry as it is read; its `id` is still binary.
using Visit = std::function<bool(const IndexEntry&)>;

/// Stops when `visit` returns false.
void read_index_file(sys::Fd file, size_t id_bytes, const Visit& visit) {
  IndexReader reader(std::move(file), id_bytes);
  for (const IndexEntry* entry = reader.next(); entry != nullptr && visit(*entry);)
    entry = reader.next();
}

void read_index(const host::Repository& repository, const Visit& visit) {
  for (const auto& entry : sys::list_directory(AT_FDCWD, repository.git_dir)) {
    if (entry.name == "index" || entry.name.starts_with("sharedindex.")) {
      read_index_file(sys::try_open(AT_FDCWD, sys::join_path(repository.git_dir, entry.name),
                                    O_RDONLY | O_NONBLOCK),
                      id_bytes_in(repository.common_dir), visit);
    }
  }
}

std::vector<IndexEntry> index_entries(const host::Repository& repository, sys::Strings paths) {
  std::vector<IndexEntry> found;

  // Entries are sorted and "0" follows "/" in ASCII, so all that is beneath a path sorts before the
  // path with "0" appended.
  for (auto& path : paths) path += '0';
  const std::string last = *std::max_element(paths.begin(), paths.end());
  for (auto& path : paths) path.pop_back();
  read_index(repository, [&](const IndexEntry& entry) {
    if (std::any_of(paths.begin(), paths.end(),
                    [&](auto& top) { return sys::is_within(entry.path, top); })) {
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

void each_entry(sys::Fd index, const std::string& common_dir,
                const std::function<void(const IndexEntry&)>& visit) {
  read_index_file(std::move(index), id_bytes_in(common_dir), [&](const IndexEntry& entry) {
    visit(entry);
    return true;
  });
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
