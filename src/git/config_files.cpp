#include "git/config_files.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::git {

std::set<std::string> config_files(const host::Repository& repository) {
  const auto& [git_dir, common_dir] = repository;
  std::set<std::string> configs = {common_dir + "/config", git_dir + "/config.worktree"};
  // The names of submodules may have slashes, so their git directories can lie at any depth.
  for (sys::Strings folders = {common_dir}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    const std::vector<sys::Entry> entries = sys::list_directory(AT_FDCWD, folder);
    const auto is_head = [](const sys::Entry& entry) {
      return entry.name == "HEAD" && entry.type != DT_DIR;
    };
    const bool is_git_dir = folder == common_dir || std::ranges::any_of(entries, is_head);
    for (const auto& [name, type] : entries) {
      if (type == DT_DIR && (!is_git_dir || name == "modules" || name == "worktrees")) {
        folders.push_back(sys::join_path(folder, name));
      } else if (is_git_dir && (name == "config" || name == "config.worktree")) {
        configs.insert(sys::join_path(folder, name));
      }
    }
  }
  return configs;
}

}  // namespace jail::git
