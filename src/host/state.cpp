#include "host/state.h"

#include <fcntl.h>
#include <sys/file.h>

#include <map>
#include <mutex>
#include "host/state_index.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr std::string_view kFormat = "2\n";
/// State of this format still opens. Each part is upgraded when it is first used.
constexpr std::string_view kEarlierFormat = "1\n";
constexpr const char* kTrustFile = "trust";
constexpr const char* kMoveState =
    "make that folder writable, or set XDG_STATE_HOME to one that you can write";

/// The projects that this process has looked up, by the state folder and the project's path.
class KnownProjects {
 public:
  static KnownProjects& of_process() {
    static KnownProjects projects;
    return projects;
  }

  StateEntry find(const std::string& top, const std::string& path) {
    const std::lock_guard lock(mutex_);
    auto known = entries_.find({top, path});
    if (known == entries_.end())
      known = entries_.emplace(std::pair(top, path), find_state_entry(top, path)).first;
    return known->second;
  }

  /// Records which project the existing state folder `folder` belongs to, unless that is recorded
  /// already.
  void save_owner_of(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    for (auto& [key, entry] : entries_) {
      if (!entry.needs_saving || !sys::is_within(folder, key.first + "/projects/" + entry.name))
        continue;
      save_state_entry(key.first, entry);
      entry.needs_saving = false;
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, StateEntry> entries_;
};

/// On a full disk the state must still open, so that the user can discard some of it. The next
/// call tries again.
void unless_disk_is_full(const auto& write) try { write(); } catch (const sys::Error& error) {
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
}

std::string trust_record(const User& user, const std::string& project, const std::string& content) {
  const bool has_first_path = paths_of_project(user, project).front() == project;
  return sys::format("sha256 {}\n{}", sys::sha256_hex(content), has_first_path ? "" : project);
}

}  // namespace

std::string project_state_name(const std::string& path) {
  const std::string label = path.empty() ? "none" : sys::name_of(path).substr(0, 64);
  return sys::format("{}-{}", label, sys::sha256_hex(path).substr(0, 24));
}

std::string project_state(const User& user, const std::string& path) {
  const std::string top = sys::resolve(user.state).real;
  const StateEntry entry = KnownProjects::of_process().find(top, path);
  std::string folder = sys::format("{}/projects/{}", top, entry.name);
  if (entry.exists && entry.needs_saving && sys::can_access(top, W_OK)) open_state(user, folder);
  return folder;
}

std::vector<std::string> paths_of_project(const User& user, const std::string& path) {
  return KnownProjects::of_process().find(sys::resolve(user.state).real, path).paths;
}

std::string scratch_folder(const User& user) { return sys::resolve(user.state).real + "/tmp"; }

sys::Fd open_state(const User& user, const std::string& folder) {
  const std::string top = sys::resolve(user.state).real;
  const auto format = sys::read_file_at(AT_FDCWD, top + "/format");
  if (format && *format != kFormat && *format != kEarlierFormat) {
    throw sys::Error(sys::format("{} has format {}, which this jail does not know", user.show(top),
                                 sys::trim(*format)),
                     "upgrade jail, or set XDG_STATE_HOME to another folder");
  }
  try {
    if (format != kFormat) {
      sys::make_directories(top);
      sys::replace_file(sys::open_directory(top).get(), "format", kFormat);
    }
    if (::faccessat(AT_FDCWD, top.c_str(), W_OK, AT_EACCESS) != 0) sys::throw_errno("write there");
    sys::Fd opened = sys::make_directories_at(sys::open_directory(top).get(),
                                              sys::relative_to(folder, top), 0700);
    unless_disk_is_full([&] { KnownProjects::of_process().save_owner_of(folder); });
    return opened;
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format("cannot keep state in {}: {}", user.show(top), error.what()),
                     kMoveState);
  }
}

std::string write_grants_folder(const User& user) {
  return sys::resolve(user.state).real + "/written";
}

void record_write_grant(const User& user, const std::string& real_path) {
  const sys::Fd folder = open_state(user, write_grants_folder(user));
  sys::open_at(folder.get(), project_state_name(real_path), O_RDONLY | O_CREAT, 0600);
}

sys::Fd lock_directory(int dir) {
  sys::Fd lock = sys::try_open(dir, "lock", O_RDWR | O_CREAT, 0600);
  if (!lock) {
    const int code = errno;
    throw sys::Error(
        sys::format("cannot keep state in {}: {}", sys::read_link(AT_FDCWD, sys::proc_path(dir)),
                    sys::describe_errno(code)),
        kMoveState, code);
  }
  sys::check(sys::retry([&] { return ::flock(lock.get(), LOCK_EX); }), "lock jail's state");
  return lock;
}

bool is_trusted(const User& user, const std::string& project, const std::string& content) {
  const std::string file = sys::join_path(project_state(user, project), kTrustFile);
  return sys::read_file_at(AT_FDCWD, file) == trust_record(user, project, content);
}

void record_trust(const User& user, const std::string& project, const std::string& content) {
  const sys::Fd folder = open_state(user, project_state(user, project));
  sys::replace_file(folder.get(), kTrustFile, trust_record(user, project, content));
}

bool revoke_trust(const User& user, const std::string& project) {
  return sys::remove_file(sys::join_path(project_state(user, project), kTrustFile));
}

}  // namespace jail::host
