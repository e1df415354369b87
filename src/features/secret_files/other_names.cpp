#include "features/secret_files/other_names.h"

#include <dirent.h>
#include <fcntl.h>

#include <map>
#include <set>

#include "features/secret_files/search.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::secret_files {

policy::List<sys::Resolved> other_names_of_hidden(const plan::Plan& plan) {
  struct Linked {
    const policy::Origin* origin;
    nlink_t unseen;
  };
  std::map<std::pair<dev_t, ino_t>, Linked> wanted;
  std::set<std::string> passed;
  for (const auto& [path, origin] : plan.facts.hidden) {
    if (!passed.insert(path.real).second || path.kind != sys::Resolved::Kind::file) continue;
    const auto info = sys::stat_at(AT_FDCWD, path.real);
    if (!info || info->st_nlink < 2 || info->st_size == 0) continue;
    const auto file =
        wanted.try_emplace({info->st_dev, info->st_ino}, Linked{&origin, info->st_nlink}).first;
    if (--file->second.unseen == 0) wanted.erase(file);
  }
  policy::List<sys::Resolved> names;
  if (wanted.empty()) return names;

  const Secrets& secrets = plan.found<Secrets>();
  passed.insert(secrets.skipped().begin(), secrets.skipped().end());
  sys::Strings pending;
  for (const Root& root : secrets.roots()) {
    if (passed.insert(root.path).second) pending.push_back(root.path);
  }
  while (!pending.empty() && !wanted.empty()) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    const sys::Fd listed = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    for (const auto& [name, type] : sys::read_directory(listed.get())) {
      const std::string path = sys::join_path(folder, name);
      if (passed.contains(path) || name == ".git") continue;
      if (type == DT_DIR) pending.push_back(path);
      const auto info = type == DT_REG ? sys::stat_at(listed.get(), name) : std::nullopt;
      const auto file = info ? wanted.find({info->st_dev, info->st_ino}) : wanted.end();
      if (file == wanted.end()) continue;
      if (secrets.would_hide(plan, path))
        names.push_back({sys::resolve(path), *file->second.origin});
      if (--file->second.unseen == 0) wanted.erase(file);
    }
  }
  return names;
}

}  // namespace jail::secret_files
