#include "features/containers/closed_files.h"

#include <dirent.h>
#include <fcntl.h>

#include "host/hidden.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::containers {

sys::Strings visible_sockets(const std::vector<plan::Mount>& mounts) {
  sys::Strings places;
  for (const sys::Resolved& socket : host::host_sockets()) {
    for (const plan::Mount& mount : mounts) {
      if (!mount.shows_host() || !mount.layer.root.empty() ||
          !sys::is_within(socket.real, mount.source))
        continue;
      std::string place = sys::rebase(socket.real, mount.source, mount.target);
      if (plan::enclosing(mounts, place) == &mount) places.push_back(std::move(place));
    }
  }
  return places;
}

bool is_searched(const EngineFiles& files, const std::string& folder) {
  return !sys::contains(files.shared, folder) &&
         !sys::contains(files.skipped, sys::name_of(folder));
}

sys::Strings search_closed_files(const EngineFiles& files) {
  sys::Strings closed;
  for (sys::Strings folders = files.searched; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    const sys::Fd open = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    if (!open) continue;
    for (const auto& [name, type] : sys::read_directory(open.get())) {
      std::string path = sys::join_path(folder, name);
      if (type == DT_LNK || sys::contains(files.shared, path)) continue;
      const int wanted = type == DT_DIR ? R_OK | X_OK : R_OK;
      const bool has_access = ::faccessat(open.get(), name.c_str(), wanted, 0) == 0;
      if (!has_access) sys::throw_if_fault("inspect", path);
      if (type == DT_SOCK || (!has_access && errno == EACCES)) {
        closed.push_back(std::move(path));
      } else if (type == DT_DIR && is_searched(files, path)) {
        folders.push_back(std::move(path));
      }
    }
  }
  return closed;
}

}  // namespace jail::containers
