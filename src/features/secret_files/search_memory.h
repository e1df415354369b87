// What jail remembers of a project's secret files between runs, in the state folder. It runs
// outside the jail. A command may have chosen the names of the files.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>

#include "host/user.h"

namespace jail::secret_files {

/// All paths are absolute. Runs that are open at once do not lose each other's additions.
class Memory {
 public:
  using Paths = std::set<std::string>;

  /// `project` is "" for a run without one. `user` must outlive this.
  Memory(const host::User& user, std::string project) : user_(user), project_(std::move(project)) {}

  /// The user's secret files that have been found, also those that were then shown. Each is looked
  /// at again by every search, and no later command can make it its own.
  Paths found() const { return read("secrets").value_or(Paths()); }
  void update_found(const Paths& added, const Paths& removed = {}) const {
    update("secrets", added, removed);
  }

  /// What the user has let `agent` read. Empty if they have not been asked.
  std::optional<Paths> shown_to(const std::string& agent) const {
    return read("shown-to-" + agent);
  }
  void show_to(const std::string& agent, const Paths& paths) const {
    update("shown-to-" + agent, paths, {});
  }

  /// The files that commands have written, each as version_of() gives it.
  Paths made() const { return read("made-secrets").value_or(Paths()); }
  void update_made(const Paths& added, const Paths& removed = {}) const {
    update("made-secrets", added, removed);
  }
  /// Records the new files that `jail apply` has put at `paths` as a command's. The next run
  /// forgets those that do not look secret. It records none if the user has secret files, as the
  /// draft may have copied those.
  void note_applied(const sys::Strings& paths) const;
  /// `path`, followed by what any change to the file alters: "PATH/INODE-CTIME".
  static std::string version_of(const std::string& path, const struct stat& info);

 private:
  std::optional<Paths> read(const std::string& name) const;
  void update(const std::string& name, const Paths& added, const Paths& removed) const;

  const host::User& user_;
  std::string project_;
};

}  // namespace jail::secret_files
