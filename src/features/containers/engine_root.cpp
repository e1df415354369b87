#include "features/containers/engine_root.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <algorithm>

#include "sys/files.h"
#include "sys/mount_table.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

constexpr uint64_t kInert = sys::kNoSetuid | sys::kNoDevices;

void copy_mounts() {
  sys::check(::unshare(CLONE_NEWNS), "make a mount namespace");
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
}

sys::Fd clone_path(const std::string& path, uint64_t flags) {
  return sys::clone_tree(sys::open_at(AT_FDCWD, path, O_PATH).get(), flags, path);
}

sys::Fd engine_tmpfs(const char* mode) {
  return sys::new_filesystem("tmpfs", {{"mode", mode}, {"size", "256m"}}, kInert);
}

sys::Fd empty_folder() { return sys::new_filesystem("tmpfs", {}, kInert | sys::kReadOnly); }

/// Each path is that of a file in the command's root, and of the same place in the new root.
class RootBuilder {
 public:
  RootBuilder() : root_(engine_tmpfs("0755")) {
    // Path lookup ignores what is mounted on top of the process's root.
    sys::attach(root_.get(), sys::open_directory("/").get(), "the engine's root");
  }

  /// Makes the mount point if it is missing.
  void put(const sys::Fd& tree, const std::string& path) const {
    sys::Fd target = sys::try_open(root_.get(), path.substr(1), O_PATH);
    if (!target && S_ISDIR(sys::stat_of(tree.get()).st_mode))
      target = sys::make_directories_at(root_.get(), path.substr(1));
    if (!target) target = make_file(path);
    sys::attach(tree.get(), target.get(), path);
  }

  sys::Fd make_file(const std::string& path) const {
    return sys::open_at(folder_of(path).get(), sys::name_of(path), O_WRONLY | O_CREAT, 0755);
  }

  void link(const std::string& path, const std::string& target) const {
    sys::check(::symlinkat(target.c_str(), folder_of(path).get(), sys::name_of(path).c_str()),
               "create", path);
  }

  void copy_entries(const std::string& folder, const sys::Strings& left_out) const {
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
      if (sys::contains(left_out, name)) continue;
      const std::string path = sys::join_path(folder, name);
      type == DT_LNK ? link(path, sys::read_link(AT_FDCWD, path))
                     : put(clone_path(path, sys::kReadOnly), path);
    }
  }

  sys::Fd open(const std::string& path) const {
    return sys::try_open(root_.get(), path.substr(1), O_PATH);
  }

  void enter() const {
    sys::restrict_mount(root_.get(), sys::kReadOnly, "the engine's root");
    sys::check(::fchdir(root_.get()), "enter the engine's root");
    sys::check(::syscall(SYS_pivot_root, ".", "."), "switch to the engine's root");
    sys::check(::umount2(".", MNT_DETACH), "let go of the jail's root");
    if (sys::stat_of(sys::open_directory("/..").get()).st_dev != sys::stat_of(root_.get()).st_dev)
      throw sys::Error("cannot let go of the jail's root: it is still mounted");
  }

 private:
  sys::Fd folder_of(const std::string& path) const {
    const std::string parent = sys::parent_of(path);
    return parent == "/" ? sys::open_at(root_.get(), ".", O_PATH)
                         : sys::make_directories_at(root_.get(), parent.substr(1));
  }

  sys::Fd root_;
};

void add_kernel_folders(const RootBuilder& root) {
  // The engine may mount a /proc of its own only if it has one in which nothing is covered.
  root.put(sys::clone_tree(sys::open_directory("/proc").get(), 0, "/proc"), "/proc");
  root.copy_entries("/dev", {"pts", "shm", "mqueue"});
  root.put(sys::new_filesystem("devpts", {{"mode", "0620"}, {"ptmxmode", "0666"}}, sys::kNoSetuid),
           "/dev/pts");
  root.put(engine_tmpfs("1777"), "/dev/shm");
  root.put(empty_folder(), "/dev/mqueue");
  root.copy_entries("/sys", {"fs"});
  root.put(sys::new_filesystem("cgroup2", {}, kInert | sys::kReadOnly), "/sys/fs/cgroup");
}

void add_run_folder(const RootBuilder& root, const EngineFiles& files, const sys::Fd& store) {
  root.put(engine_tmpfs("0755"), "/run");
  root.put(store, kStoreMount);
  root.link("/run/docker.sock", kApiSocket);
  for (const auto& [path, text] : files.made)
    sys::write_all(root.make_file(path).get(), text, path);
  for (const auto& path : files.carried) root.put(clone_path(path, sys::kReadOnly), path);
  if (const sys::Fd target = root.open("/etc/resolv.conf")) {
    sys::attach(sys::clone_tree(root.open(kResolverSettings).get(), sys::kReadOnly, "a file").get(),
                target.get(), "/etc/resolv.conf");
  }
}

/// A mount point can be renamed or removed from another mount namespace, in which it is not one.
/// That would move the command's masks and grants, so a folder that holds a mount stays read-only.
sys::Strings share_folders(const RootBuilder& root, const sys::Strings& folders,
                           const std::vector<sys::MountEntry>& mounts) {
  sys::Strings shared;
  for (const auto& folder : folders) {
    const auto lies_in_it = [&](const sys::MountEntry& mount) {
      return mount.target != folder && sys::is_within(mount.target, folder);
    };
    if (std::ranges::any_of(mounts, lies_in_it) || !root.open(folder)) continue;
    root.put(clone_path(folder, 0), folder);
    shared.push_back(folder);
  }
  return shared;
}

/// Mounts an empty file or folder over `path`, unless a mask or a grant is mounted there.
void cover(const RootBuilder& root, const std::string& path) {
  const sys::Fd file = root.open(path);
  if (!file || sys::is_mount_root(file.get())) return;
  const sys::Fd empty = S_ISDIR(sys::stat_of(file.get()).st_mode)
                            ? empty_folder()
                            : clone_path("/dev/null", sys::kReadOnly);
  sys::attach(empty.get(), file.get(), path);
}

void reclaim_entry(int folder, const std::string& name, int depth) {
  constexpr int kMaxDepth = 256;
  const sys::Fd file = sys::try_open(folder, name, O_PATH | O_NOFOLLOW);
  if (!file) return;
  const struct stat info = sys::stat_of(file.get());
  if (info.st_uid != ::geteuid() || info.st_gid != ::getegid()) {
    // It fails for an id that is not mapped, which no container can have set.
    std::ignore = ::fchownat(file.get(), "", ::geteuid(), ::getegid(), AT_EMPTY_PATH);
  }
  if (!S_ISDIR(info.st_mode) || depth == kMaxDepth) return;
  for (const auto& entry : sys::list_directory(file.get()))
    reclaim_entry(file.get(), entry.name, depth + 1);
}

}  // namespace

EngineBuilt enter_engine_root(const EngineFiles& files, int mount_namespace, int proc) {
  const auto open_mounts = [&] {
    return sys::own(::openat(proc, "self/mountinfo", O_RDONLY | O_CLOEXEC), "list the mounts");
  };
  EngineBuilt built{};
  // A mount can be cloned only in a mount namespace that this user namespace owns.
  copy_mounts();
  sys::check(::unshare(CLONE_NEWCGROUP), "make a cgroup namespace");
  const sys::Fd store = clone_path(files.store, sys::kNoDevices);
  sys::check(::setns(mount_namespace, CLONE_NEWNS), "join the jail");
  built.jail_mounts = open_mounts();
  copy_mounts();
  ::umount2("/proc/keys", MNT_DETACH);
  const std::vector<sys::MountEntry> mounts = sys::read_mount_table(open_mounts().get());

  const RootBuilder root;
  root.copy_entries("/", {"dev", "proc", "run", "sys"});
  add_kernel_folders(root);
  add_run_folder(root, files, store);
  built.writable = share_folders(root, files.shared, mounts);
  for (const auto& path : files.covered) cover(root, path);
  root.enter();
  built.root = sys::open_directory("/");
  built.own_mounts = open_mounts();
  return built;
}

void reclaim_files(const std::string& folder) { reclaim_entry(AT_FDCWD, folder, 0); }

}  // namespace jail::containers
