#include "git/config_files.h"

#include <dirent.h>
#include <fcntl.h>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::git {

std::set<std::string> config_files(const host::Repository& repository) {
  const auto& [git_dir, common_dir] = repository;
  std::set<std::string> configs = {common_dir + "/config", git_dir + "/config.worktree"};
  // A submodule's name may have slashes, so its git directory can lie at any depth.
  for (sys::Strings folders = {git_dir + "/modules", common_dir + "/modules"}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
      if (entry.type != DT_DIR) continue;
      const std::string path = sys::join_path(folder, entry.name);
      if (!sys::stat_at(AT_FDCWD, path + "/HEAD")) {
        folders.push_back(path);
      } else if (configs.insert(path + "/config").second) {
        folders.push_back(path + "/modules");
      }
    }
  }
  return configs;
}

}  // namespace jail::git
