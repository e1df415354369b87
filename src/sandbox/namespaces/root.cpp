#include "sandbox/namespaces/root.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <utility>

#include "ipc/codec.h"
#include "plan/system.h"
#include "sandbox/namespaces/mask_mounts.h"
#include "sandbox/overlay.h"
#include "sandbox/root_files.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;

constexpr uint64_t kPlain = sys::kNoSetuid | sys::kNoDevices;
constexpr int kHandle = O_PATH | O_NOFOLLOW;

bool is_directory(const sys::Fd& fd) { return S_ISDIR(sys::stat_of(fd.get()).st_mode); }

/// probe_host() resolved `path`. If it contains a symlink now, someone has replaced a component,
/// and the open fails.
sys::Fd clone_host(const std::string& path, uint64_t flags) {
  return sys::clone_tree(sys::open_at(AT_FDCWD, path, O_PATH).get(), flags, path);
}

sys::Fd new_tmpfs(const std::string& mode, uint64_t size) {
  return sys::new_filesystem(
      "tmpfs", {{"mode", mode}, {"size", size == 0 ? "50%" : std::to_string(size)}}, kPlain);
}

Landlock::Use use_of(const plan::Mount& mount) {
  if (mount.kind == Kind::device || mount.kind == Kind::devpts) return Landlock::Use::device;
  if (mount.kind == Kind::socket) return Landlock::Use::connect;
  return mount.writable ? Landlock::Use::write : Landlock::Use::read;
}

}  // namespace

Root::Root(Landlock& landlock) : landlock_(landlock) {
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  // Path lookup starts at the process's root and ignores what is mounted on top of it, so the
  // host's paths still resolve after this.
  root_ = sys::new_filesystem("tmpfs", {{"mode", "0755"}}, kPlain);
  sys::attach(root_.get(), sys::open_directory("/").get(), "the root");
  landlock_.allow(root_.get(), Landlock::Use::list);

  staging_dir_ = sys::make_directories_at(root_.get(), "run");
  make_empty_masks(staging_dir_.get());
}

void Root::build(const plan::LaunchSpec& spec) {
  const mode_t umask = ::umask(0);
  if (!spec.system_socket.empty()) attach_system(spec.system_socket);
  for (const auto& mount : spec.mounts) {
    if (mount.is_mask()) {
      if (mount.is_on_system && mount.kind == Kind::file) open_target_on_system(mount, false);
      prepare_mask(mount, staging_dir_.get());
      mount_mask(mount, root_.get(), staging_dir_.get());
    } else {
      add(mount, spec.host_ids.uid == 0);
    }
  }
  add_pins(spec.pinned);
  if (system_) finish_system();
  ::umask(umask);
}

/// Attaches the system layer in the staging directory, since only a mount that is attached in this
/// namespace can be cloned.
void Root::attach_system(const std::string& socket) {
  auto mounts = plan::fetch_system(socket);
  if (!mounts) throw sys::Error("the process that holds the system layer has ended");
  system_ = std::move(mounts->tree);
  sys::attach(system_.get(), sys::make_directories_at(staging_dir_.get(), "system").get(),
              "the system layer");
}

/// sudo runs in a copy of this mount namespace. Masks that are mounted later propagate to it.
void Root::finish_system() {
  sys::check(::umount2(sys::proc_path(system_.get()).c_str(), MNT_DETACH), "let go of the layer");
  for (const auto& mount : to_share_) sys::share_tree(mount.get());
}

void Root::enter() {
  for (const auto& mount : to_make_read_only_)
    sys::restrict_mount(mount.get(), sys::kReadOnly, "a folder");
  sys::restrict_mount(root_.get(), sys::kReadOnly, "the root");
  sys::check(::fchdir(root_.get()), "enter the new root");
  sys::check(::syscall(SYS_pivot_root, ".", "."), "switch to the new root");
  sys::check(::umount2(".", MNT_DETACH), "let go of the host's root");
  // Only a lookup of "/.." crosses into a mount that is on top of "/".
  if (sys::stat_of(sys::open_directory("/..").get()).st_dev != sys::stat_of(root_.get()).st_dev)
    throw sys::Error("cannot unmount your machine's root folder from the jail");
}

void Root::add(const plan::Mount& mount, bool as_root) {
  if (mount.kind == Kind::link && mount.is_on_system) {
    const sys::Fd link = make_link(mount);
    return sys::attach(link.get(), open_target_on_system(mount, false).get(), mount.target);
  }
  if (mount.kind == Kind::link || mount.kind == Kind::file)
    return put_file_or_link(mount, root_.get(), mount.target.substr(1));

  sys::Fd tree = make_tree(mount);
  sys::attach(tree.get(), open_target(mount, is_directory(tree)).get(), mount.target);
  landlock_.allow(tree.get(), use_of(mount));
  if (mount.kind == Kind::proc) restrict_proc(tree.get(), as_root);
  if (mount.kind == Kind::home && mount.source.empty()) {
    bare_home_ = sys::clone_tree(tree.get(), 0, mount.target);
  }
  if (system_ && mount.shows_host()) to_share_.push_back(ipc::duplicate(tree.get()));
  if (mount.is_system || (mount.kind == Kind::tmpfs && !mount.writable))
    to_make_read_only_.push_back(std::move(tree));
}

sys::Fd Root::make_link(const plan::Mount& mount) {
  const std::string name = "link-" + sys::sha256_hex(mount.target);
  sys::check(::symlinkat(mount.source.c_str(), staging_dir_.get(), name.c_str()), "create the link",
             mount.target);
  return sys::clone_tree(sys::open_at(staging_dir_.get(), name, kHandle).get(), sys::kReadOnly,
                         mount.target);
}

sys::Fd Root::make_tree(const plan::Mount& mount) {
  switch (mount.kind) {
    case Kind::proc:
      return sys::new_filesystem("proc", {}, kPlain | sys::kNoExec);
    case Kind::devpts:
      return sys::new_filesystem("devpts", {{"mode", "0620"}, {"ptmxmode", "0666"}},
                                 sys::kNoSetuid | sys::kNoExec);
    case Kind::tmpfs:
      return new_tmpfs(mount.source, mount.size);
    case Kind::home:
      if (mount.source.empty()) return new_tmpfs("0700", mount.size);
      return clone_host(mount.source, kPlain);
    case Kind::device:
    case Kind::socket:
      // Devices and sockets still work on a read-only mount, where their owner can no longer chmod
      // them.
      return clone_host(mount.source, sys::kReadOnly | sys::kNoSetuid);
    default:
      if (mount.is_system) {
        const sys::Fd folder = sys::open_at(system_.get(), plan::flat_name(mount.target), O_PATH);
        return sys::clone_tree(folder.get(), kPlain, mount.target);
      }
      if (mount.layer.is_overlay) return new_overlay(mount.source, mount.layer.folder, kPlain);
      if (!mount.layer.root.empty()) return clone_host(mount.layer.folder + "/files", kPlain);
      return clone_host(mount.source, kPlain | (mount.writable ? 0 : sys::kReadOnly));
  }
}

sys::Fd Root::open_target(const plan::Mount& mount, bool directory) {
  if (mount.is_on_system) return open_target_on_system(mount, directory);
  const std::string path = mount.target.substr(1);
  if (!mount.make_target) return sys::open_at(root_.get(), path, O_PATH);
  // In the private home an earlier command may have left anything at this path, or above it.
  if (directory) return sys::make_directories_at(root_.get(), path);
  const sys::Fd parent = sys::make_directories_at(root_.get(), sys::parent_of(path));
  const std::string name = sys::name_of(path);
  if (const auto there = sys::stat_at(parent.get(), name); there && !S_ISREG(there->st_mode)) {
    sys::clear_name(parent.get(), name);
  }
  if (::mknodat(parent.get(), name.c_str(), S_IFREG | 0644, 0) != 0 && errno != EEXIST)
    sys::throw_errno("create", path);
  return sys::open_at(parent.get(), name, O_PATH);
}

/// Leaves a symlink as it is, and mounts over it, since other runs share the system.
sys::Fd Root::open_target_on_system(const plan::Mount& mount, bool directory) {
  const std::string path = mount.target.substr(1);
  if (directory) return sys::make_directories_at(root_.get(), path);
  const sys::Fd parent = sys::make_directories_at(root_.get(), sys::parent_of(path));
  const std::string name = sys::name_of(path);
  const auto there = sys::stat_at(parent.get(), name);
  if (there && S_ISDIR(there->st_mode)) sys::remove_tree(parent.get(), name);
  if (!there || S_ISDIR(there->st_mode)) {
    // Another run may have made it meanwhile. If nobody has, the open below fails.
    std::ignore = mount.kind == Kind::link
                      ? ::symlinkat(mount.source.c_str(), parent.get(), name.c_str())
                      : ::mknodat(parent.get(), name.c_str(), S_IFREG | 0644, 0);
  }
  return sys::open_at(parent.get(), name, kHandle);
}

/// Keeps `paths` from being renamed or removed. The kernel refuses both for a file that is a mount
/// point anywhere in the mount namespace. Mounting on the path itself would make renames into and
/// out of it fail with EXDEV. So bind mounts of the paths are stacked in the staging directory
/// instead, each on top of the one before.
void Root::add_pins(const sys::Strings& paths) {
  for (const bool directories : {true, false}) {
    sys::Fd top;
    for (const auto& path : paths) {
      const sys::Fd source = sys::open_at(AT_FDCWD, path, kHandle);
      if (is_directory(source) != directories) continue;
      if (!top && directories)
        top = sys::make_directories_at(staging_dir_.get(), "pinned-directories");
      if (!top) top = sys::open_at(staging_dir_.get(), "pinned-files", O_RDONLY | O_CREAT, 0);
      sys::Fd tree = sys::clone_tree(source.get(), 0, path);
      sys::attach(tree.get(), top.get(), path);
      top = std::move(tree);
    }
    if (top) sys::attach(empty_mask(staging_dir_.get(), directories).get(), top.get(), "the pins");
  }
}

/// Much of /proc checks only for uid 0, not for a capability: kernel.core_pattern, for example,
/// names a program for the host to run. So for root, every entry but the per-process folders
/// becomes read-only.
void Root::restrict_proc(int proc, bool as_root) {
  if (const sys::Fd keys = sys::try_open(proc, "keys", O_PATH)) {
    sys::attach(empty_mask(staging_dir_.get(), false).get(), keys.get(), "/proc/keys");
  }
  if (!as_root) return;
  for (const auto& [name, type] : sys::list_directory(proc)) {
    if (type == DT_LNK || name == "1" || name == "keys") continue;
    const sys::Fd entry = sys::open_at(proc, name, O_PATH);
    const bool is_public = (sys::stat_of(entry.get()).st_mode & S_IROTH) != 0;
    const sys::Fd mask = is_public ? sys::clone_tree(entry.get(), sys::kReadOnly, name)
                                   : empty_mask(staging_dir_.get(), type == DT_DIR);
    sys::attach(mask.get(), entry.get(), name);
  }
}

}  // namespace jail::sandbox
