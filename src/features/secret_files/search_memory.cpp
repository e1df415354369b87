#include "features/secret_files/search_memory.h"

#include <fcntl.h>

#include "host/relocation.h"
#include "host/state.h"
#include "host/walk.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::secret_files {

std::string Memory::version_of(const std::string& path, const struct stat& info) {
  return sys::format("{}/{}-{}", path, info.st_ino, host::nanoseconds(info.st_ctim));
}

void Memory::note_applied(const sys::Strings& paths) const {
  if (paths.empty() || !found().empty()) return;
  Paths versions;
  for (const auto& path : paths) {
    if (const auto info = sys::stat_at(AT_FDCWD, path)) versions.insert(version_of(path, *info));
  }
  update_made(versions);
}

/// The paths in the project are stored from its root, so that they outlast a rename. In format 1
/// they are absolute.
std::optional<Memory::Paths> Memory::read(const std::string& name) const {
  const auto text =
      sys::read_file_at(AT_FDCWD, sys::join_path(host::project_state(user_, project_), name));
  if (!text) return {};
  const sys::Strings stored = sys::split(*text, '\0');
  if (project_.empty()) return Paths(stored.begin(), stored.end());
  const host::Relocation today(user_, project_, {});
  Paths paths;
  for (const auto& path : stored) paths.insert(sys::join_path(project_, today(path)));
  return paths;
}

void Memory::update(const std::string& name, const Paths& added, const Paths& removed) const {
  const sys::Fd state = host::open_state(user_, host::project_state(user_, project_));
  const sys::Fd lock = host::lock_directory(state.get());
  Paths paths = read(name).value_or(Paths());
  for (const auto& path : removed) paths.erase(path);
  paths.insert(added.begin(), added.end());
  sys::Strings stored;
  for (const auto& path : paths) {
    const bool is_in_project = !project_.empty() && sys::is_within(path, project_);
    stored.push_back(is_in_project ? sys::relative_to(path, project_) : path);
  }
  sys::replace_file(state.get(), name, sys::join(stored, {"\0", 1}));
}

}  // namespace jail::secret_files
