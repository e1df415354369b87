#include "features/cleanup/operations/unused_state.h"

#include <dirent.h>
#include <fcntl.h>

#include <cstdio>

#include "features/audit/store.h"
#include "features/changes/draft/retention.h"
#include "features/containers/store.h"
#include "features/system_layer/layout.h"
#include "host/state.h"
#include "supervisor/home_lease.h"
#include "supervisor/session/record.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::cleanup {
namespace {

constexpr int64_t kMicroseconds = 1'000'000;
constexpr int kMaxStateDepth = 5;
/// In seconds. A file that is younger may have a writer still.
constexpr int64_t kWritingTime = 3600;

uint64_t bytes_in(int dir, const std::string& name, int depth = 0) {
  constexpr int kMaxDepth = 64;  // The command decides how deep a home is.
  const auto info = sys::stat_at(dir, name);
  if (!info) return 0;
  uint64_t total = info->st_blocks * S_BLKSIZE;
  if (!S_ISDIR(info->st_mode) || depth == kMaxDepth) return total;
  const sys::Fd folder = sys::try_open(dir, name, O_PATH | O_DIRECTORY);
  for (const auto& entry : sys::list_directory(folder.get()))
    total += bytes_in(folder.get(), entry.name, depth + 1);
  return total;
}

void remove_path(const std::string& path) {
  sys::remove_tree(sys::open_directory(sys::parent_of(path)).get(), sys::name_of(path));
}

class Search {
 public:
  Search(const host::User& user, std::chrono::milliseconds age)
      : user_(user),
        state_(sys::resolve(user.state).real),
        newest_((supervisor::Record::now() - age.count() * 1000) / kMicroseconds) {}

  std::vector<UnusedState> run() {
    find_sessions();
    find_unrecorded();
    find_logs();
    find_scraps(state_);
    const std::string projects = state_ + "/projects";
    for (const auto& entry : sys::list_directory(AT_FDCWD, projects)) {
      const std::string label = entry.name.substr(0, entry.name.rfind('-'));
      find_leased("home", projects + "/" + entry.name + "/homes", label);
      find_leased("system", projects + "/" + entry.name + "/systems", label);
      find_containers(projects + "/" + entry.name, label);
      find_held(projects + "/" + entry.name, label);
      find_records(projects + "/" + entry.name, label);
    }
    for (const std::string shared : {"skeletons", "roots"})
      find_leased("system", system_layer::shared_folder(user_) + "/" + shared, shared);
    return std::move(found_);
  }

  std::vector<UnusedState> layers_in(const std::string& project) {
    const std::string name = sys::name_of(project);
    find_leased("system", project + "/systems", name.substr(0, name.rfind('-')));
    return std::move(found_);
  }

 private:
  void find_sessions() {
    const supervisor::Registry registry(user_);
    for (const supervisor::Record& record : registry.list()) {
      const int64_t last = std::max(record.started, record.ended) / kMicroseconds;
      if (record.state == supervisor::Record::State::live) continue;
      if (record.state == supervisor::Record::State::ended && last > newest_) continue;
      uint64_t bytes = 0;
      for (const auto& file : registry.files_of(record)) bytes += bytes_in(registry.folder(), file);
      found_.push_back({"session", record.label(), registry.path(record.id), bytes, last,
                        [&user = user_, record] {
                          supervisor::Registry(user).remove(record);
                          return true;
                        }});
    }
  }

  /// Finds the files of a session that was killed before its record was written, or while that was
  /// being removed.
  void find_unrecorded() {
    const std::string folder = supervisor::Registry::path_of(user_);
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
      const std::string path = sys::join_path(folder, name);
      const std::string id =
          type == DT_LNK ? sys::read_link(AT_FDCWD, path) : name.substr(0, name.find('.'));
      const auto record = sys::stat_at(AT_FDCWD, sys::join_path(folder, id));
      if (name != "lock" && (!record || record->st_size == 0)) add_scrap(path);
    }
  }

  void add(const char* kind, std::string name, const std::string& path,
           std::function<bool()> remove) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info || info->st_mtime > newest_) return;
    found_.push_back(
        {kind, std::move(name), path, bytes_in(AT_FDCWD, path), info->st_mtime, std::move(remove)});
  }

  void find_logs() {
    for (const auto& log : audit::list_logs(audit::log_folder(state_))) {
      if (audit::is_live(sys::try_open(AT_FDCWD, log.path, O_RDONLY).get())) continue;
      add("log", log.session, log.path, [log] { return audit::remove_log(log); });
    }
  }

  /// Finds the folders in `folder`, each of which a run locks while it uses it.
  void find_leased(const char* kind, const std::string& folder, const std::string& label) {
    for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
      const std::string path = folder + "/" + entry.name;
      if (!supervisor::claim_idle_home(path)) continue;
      add(kind, label + "/" + entry.name, path, [path] {
        const sys::Fd claim = supervisor::claim_idle_home(path);
        // It is renamed first, so that no run uses a half-removed folder.
        const std::string aside = path + ".removed";
        if (claim) remove_path(::rename(path.c_str(), aside.c_str()) == 0 ? aside : path);
        return static_cast<bool>(claim);
      });
    }
  }

  void find_containers(const std::string& project, const std::string& label) {
    const std::string stores = sys::join_path(project, containers::kStoresFolder);
    for (const auto& entry : sys::list_directory(AT_FDCWD, stores)) {
      const std::string path = sys::join_path(stores, entry.name);
      if (!containers::claim_idle_store(path)) continue;
      add("containers", label + "/" + entry.name, path, [&user = user_, path] {
        const sys::Fd claim = containers::claim_idle_store(path);
        if (claim) containers::remove_store(user, path);
        return static_cast<bool>(claim);
      });
    }
  }

  void find_held(const std::string& project, const std::string& label) {
    for (const auto& entry : sys::list_directory(AT_FDCWD, project + "/held")) {
      if (!entry.name.ends_with(".json")) continue;
      const std::string path = project + "/held/" + entry.name;
      add("held", label + "/" + entry.name.substr(0, entry.name.rfind('.')), path,
          [&user = user_, project, path] {
            const sys::Fd lock = host::lock_directory(sys::open_directory(project).get());
            remove_path(path);
            changes::draft::prune_now(changes::undo::Archive(user, project));
            return true;
          });
    }
  }

  /// Finds the temporary files that a killed process was still writing.
  void find_scraps(const std::string& folder, int depth = 0) {
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
      const std::string path = sys::join_path(folder, name);
      if (name.starts_with(".jail-") && type == DT_REG) add_scrap(path);
      // The command chooses the file names in these folders, which are removed only as a whole.
      const bool is_commands = name == "homes" || name == "drafts" || name == "runs" ||
                               name == "system" || name == "systems" ||
                               name == containers::kStoresFolder;

      if (type == DT_DIR && !is_commands && depth < kMaxStateDepth) find_scraps(path, depth + 1);
    }
  }

  void add_scrap(const std::string& path) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info || info->st_mtime > supervisor::Record::now() / kMicroseconds - kWritingTime) return;
    add("scrap", sys::relative_to(path, state_), path, [path] {
      remove_path(path);
      return true;
    });
  }

  void find_records(const std::string& project, const std::string& label) {
    if (!changes::draft::has_idle_records(project)) return;
    add("undo", label, project + "/snapshots",
        [&user = user_, project] { return changes::draft::drop_records(user, project); });
  }

  const host::User& user_;
  std::string state_;
  int64_t newest_;
  std::vector<UnusedState> found_;
};

}  // namespace

std::vector<UnusedState> find_unused_state(const host::User& user, std::chrono::milliseconds age) {
  return Search(user, age).run();
}

std::vector<UnusedState> find_system_layers(const host::User& user, const std::string& project) {
  return Search(user, {}).layers_in(project);
}

}  // namespace jail::cleanup
