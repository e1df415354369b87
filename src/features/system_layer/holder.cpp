#include "features/system_layer/holder.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>

#include <cstdio>

#include "features/system_layer/generations.h"
#include "features/system_layer/user_namespace.h"
#include "host/state.h"
#include "plan/system.h"
#include "sandbox/messages.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

/// The folder in a generation on which the parts are mounted.
constexpr const char* kTreeFolder = "tree";
/// Beside those mounts: the paths of their skeletons.
constexpr const char* kSkeletonsFile = "skeletons";
constexpr const char* kTrashFolder = "trash";

sys::Fd mount_part(int generation, const HolderOrder::Mount& mount) {
  const sys::Fd upper = sys::open_at(generation, "upper/" + mount.name, O_PATH | O_DIRECTORY);
  ::chmod(sys::proc_path(upper.get()).c_str(), 0755);  // Root may have locked everyone out.
  if (mount.lower.empty()) return sys::clone_tree(upper.get(), 0, mount.name);
  std::vector<sys::Fd> folders;
  sys::Strings lower;
  for (const auto& path : mount.lower)
    lower.push_back(sys::proc_path(folders.emplace_back(sys::open_directory(path)).get()));
  const sys::Fd work = sys::make_directories_at(generation, "work/" + mount.name, 0700);
  // "volatile" spares every sync. kUnsyncedFile tells whether one is missing.
  try {
    return sys::new_filesystem("overlay",
                               {{"lowerdir", sys::join(lower, ":")},
                                {"upperdir", sys::proc_path(upper.get())},
                                {"workdir", sys::proc_path(work.get())},
                                {"userxattr", ""},
                                {"index", "off"},
                                {"volatile", ""}},
                               0);
  } catch (const sys::Error& error) {
    if (error.code() == ENOSPC || error.code() == EDQUOT) throw;
    throw sys::Error(
        sys::format("for the system layer on {}: {}", mount.lower.back(), error.what()),
        "jail's state must be on a disk that overlayfs can write, such as ext4, XFS or "
        "btrfs: set XDG_STATE_HOME");
  }
}

void mount_layer(const HolderOrder& order) {
  become_root_of_new_namespace(sys::open_directory(sys::format("/proc/{}", ::getpid())).get());
  sys::check(::unshare(CLONE_NEWNS), "make a mount namespace");
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  const sys::Fd generation = sys::open_directory(order.generation);
  // The work folder of a volatile overlay cannot be used twice. Removing it can take milliseconds,
  // so it is moved aside and removed after the run.
  ::renameat(generation.get(), "work",
             sys::make_directories_at(generation.get(), kTrashFolder).get(),
             sys::random_hex(6).c_str());
  const sys::Fd tree = sys::new_filesystem("tmpfs", {{"mode", "0755"}}, 0);
  sys::attach(tree.get(), sys::make_directories_at(generation.get(), kTreeFolder).get(), "a layer");
  std::string skeletons;
  for (const auto& mount : order.mounts) {
    if (!mount.lower.empty()) skeletons += mount.lower.front() + '\0';
    sys::attach(mount_part(generation.get(), mount).get(),
                sys::make_directories_at(tree.get(), mount.name).get(), mount.name);
  }
  sys::replace_file(tree.get(), kSkeletonsFile, skeletons);
}

/// Another run may have mounted other skeletons than this run's supervisor has leased.
std::vector<sys::Fd> lease_skeletons(int tree) {
  std::vector<sys::Fd> leases;
  for (const auto& path : sys::split(sys::read_file_at(tree, kSkeletonsFile).value_or(""), '\0'))
    ::flock(leases.emplace_back(sys::open_at(AT_FDCWD, path, O_RDONLY)).get(), LOCK_SH);
  return leases;
}

bool join_other_holder(const std::string& folder) {
  for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
    const std::string path = sys::join_path(folder, entry.name);
    if (const auto other = plan::fetch_system(path)) {
      sys::check(::setns(other->user_namespace.get(), CLONE_NEWUSER), "join another run's layer");
      sys::check(::setns(other->mount_namespace.get(), CLONE_NEWNS), "join another run's layer");
      return true;
    }
    ::unlink(path.c_str());
  }
  return false;
}

/// This can take seconds on a busy disk, so the supervisor does not wait for it.
void sync_layer(const HolderOrder& order) {
  const std::string mark = sys::join_path(order.generation, kUnsyncedFile);
  const std::string before = stamp_of(mark);
  const sys::Fd file = sys::try_open(AT_FDCWD, mark, O_RDONLY);
  if (!file || ::syncfs(file.get()) != 0) return;
  const std::string runs = sys::parent_of(order.socket);
  const sys::Fd lock = host::lock_directory(sys::open_directory(order.generation).get());
  if (sys::list_directory(AT_FDCWD, runs).empty() && stamp_of(mark) == before)
    ::unlink(mark.c_str());
}

sys::Fd own_namespace(const char* path) {
  return sys::own(::open(path, O_RDONLY | O_CLOEXEC), "open", path);
}

}  // namespace

int hold_system() {
  const HolderChannel::Peer supervisor(ipc::duplicate(STDIN_FILENO));
  try {
    const std::optional<HolderOrder> order = supervisor.receive();
    if (!order) return 0;
    const std::string runs = sys::parent_of(order->socket);
    sys::make_directories(runs);
    sys::Fd lock = host::lock_directory(sys::open_directory(order->generation).get());
    const bool has_joined = join_other_holder(runs);
    if (!has_joined) mount_layer(*order);
    sys::Fd listener = plan::listen_for_system(order->socket);
    const sys::Fd tree = sys::open_directory(order->generation + "/" + kTreeFolder);
    auto leases = has_joined ? lease_skeletons(tree.get()) : std::vector<sys::Fd>();
    lock.reset();
    supervisor.send(HolderReady{});

    for (;;) {
      std::array<pollfd, 2> events = {{{supervisor.fd(), POLLIN, 0}, {listener.get(), POLLIN, 0}}};
      sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
      if (events[0].revents != 0) break;
      sys::Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client) continue;
      plan::SystemMounts mounts;
      mounts.user_namespace = own_namespace("/proc/self/ns/user");
      mounts.mount_namespace = own_namespace("/proc/self/ns/mnt");
      mounts.tree = sys::clone_tree(tree.get(), 0, "the system layer");
      ipc::Channel<plan::SystemMounts, bool>(std::move(client)).send(mounts);
    }
    ::unlink(order->socket.c_str());
    listener.reset();
    leases.clear();
    sync_layer(*order);
    const sys::Fd trash = sys::open_directory(order->generation + "/" + kTrashFolder);
    for (const auto& entry : sys::list_directory(trash.get()))
      sys::remove_tree(trash.get(), entry.name);
    return 0;
  } catch (const std::exception& error) {
    supervisor.send(sandbox::to_failure(error));
    return 1;
  }
}

}  // namespace jail::system_layer
