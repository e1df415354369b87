#include "features/changes/undo/shared_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

#include "host/project.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

constexpr const char* kStoreFolder = "/snapshots/objects";
/// A symlink whose target is the name of the state folder that holds the project's store.
constexpr const char* kKeeperLink = "/snapshots/store";

std::string keeper_name(const std::string& state) {
  return sys::read_link(AT_FDCWD, state + kKeeperLink);
}

std::string keeper_of(const std::string& state) {
  const std::string name = keeper_name(state);
  return name.empty() ? state : sys::join_path(sys::parent_of(state), name);
}

/// Does nothing if the project has a store already.
void choose_keeper(const host::User& user, const std::string& state, const std::string& keeper) {
  const std::string link = state + kKeeperLink;
  host::open_state(user, sys::parent_of(link));
  if (::symlink(sys::name_of(keeper).c_str(), link.c_str()) != 0 && errno != EEXIST)
    sys::throw_errno("create", link);
}

}  // namespace

SharedStore SharedStore::of_project(const host::User& user, const std::string& root) {
  const std::string state = host::project_state(user, root);
  if (keeper_name(state).empty()) {
    host::Project project{.root = {root}};
    if (!root.empty()) project.repository = host::repository_of(root);
    const std::string main = host::project_state(user, project.identity());
    choose_keeper(user, main, main);
    choose_keeper(user, state, keeper_of(main));
  }
  return {user, state};
}

SharedStore::SharedStore(const host::User& user, const std::string& state)
    : keeper_(keeper_of(state)),
      folder_(host::open_state(user, keeper_ + kStoreFolder)),
      objects_(sys::open_at(folder_.get(), ".", O_PATH | O_DIRECTORY)),
      lock_(sys::open_at(AT_FDCWD, keeper_ + "/snapshots/lock", O_RDWR | O_CREAT, 0600)) {
  share();
  take_old_contents(state);
}

bool SharedStore::take(int dir, const std::string& name, const std::string& id) const {
  const std::string group = id.substr(0, 2);
  const std::string place = group + "/" + id.substr(group.size());
  // A power cut can leave a file of the right name and no content, which must not replace another.
  const auto file = sys::stat_at(dir, name);
  if (file && file->st_size == 0 && sys::stat_at(folder_.get(), place))
    return ::unlinkat(dir, name.c_str(), 0) == 0;
  ::mkdirat(folder_.get(), group.c_str(), 0700);
  return ::renameat(dir, name.c_str(), folder_.get(), place.c_str()) == 0;
}

/// In format 1, the guard had a store of its own, and so had each work tree. Several processes may
/// do this at once, and one that is killed leaves the rest to the next.
void SharedStore::take_old_contents(const std::string& state) const {
  const auto take_all = [&](const std::string& path, const std::string& start_of_id) {
    const sys::Fd old = sys::try_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
    if (!old) return;
    for (const auto& entry : sys::list_directory(old.get())) {
      if (!take(old.get(), entry.name, start_of_id + entry.name) && errno != ENOENT)
        sys::throw_errno("move to the shared store", sys::join_path(path, entry.name));
    }
    ::rmdir(path.c_str());
  };
  take_all(state + "/objects", "");
  if (state == keeper_) return;
  const std::string own = state + kStoreFolder;
  for (const auto& group : sys::list_directory(AT_FDCWD, own))
    take_all(sys::join_path(own, group.name), group.name);
  ::rmdir(own.c_str());
}

void SharedStore::sync() const { sys::check(::syncfs(lock_.get()), "save to", keeper_); }

sys::Strings SharedStore::sharers() const {
  const std::string projects = sys::parent_of(keeper_);
  sys::Strings states;
  // An error here must not pass for a list without some sharer, whose contents would be deleted.
  for (const auto& entry :
       sys::read_directory(sys::open_at(AT_FDCWD, projects, O_RDONLY | O_DIRECTORY).get())) {
    std::string state = sys::join_path(projects, entry.name);
    if (keeper_of(state) == keeper_) states.push_back(std::move(state));
  }
  return states;
}

bool SharedStore::try_to_be_alone() const { return ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0; }

void SharedStore::share() const {
  sys::check(sys::retry([&] { return ::flock(lock_.get(), LOCK_SH); }), "lock the snapshots");
}

}  // namespace jail::changes::undo
