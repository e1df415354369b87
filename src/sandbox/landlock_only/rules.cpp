#include "sandbox/landlock_only/rules.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/capability.h>

#include <algorithm>
#include <memory>

#include "sandbox/identity.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;
using Use = Landlock::Use;

/// Landlock cannot deny a path within a tree that it allows. So a folder that holds something
/// hidden can only be listed, and each of its other entries gets a rule of its own.
void allow_around(const sys::Fd& file, const std::string& path, sys::Strings hidden,
                  Landlock& landlock) {
  std::erase_if(hidden, [&](const std::string& one) { return !sys::is_within(one, path); });
  if (hidden.empty()) return landlock.allow(file.get(), Use::read);
  if (sys::contains(hidden, path)) return;
  landlock.allow(file.get(), Use::list);
  for (const auto& [name, type] : sys::list_directory(file.get())) {
    if (type != DT_DIR && type != DT_REG) continue;
    if (const sys::Fd entry = sys::try_open(file.get(), name, O_PATH))
      allow_around(entry, sys::join_path(path, name), hidden, landlock);
  }
}

}  // namespace

void allow_grants(const plan::LaunchSpec& spec, Landlock& landlock) {
  sys::Strings hidden;
  for (const auto& mount : spec.mounts) {
    if (mount.kind == Kind::hide) hidden.push_back(mount.target);
  }
  for (const auto& mount : spec.mounts) {
    if (mount.kind == Kind::device) {
      // In a container /dev/ptmx is a link, and /dev/tty may be missing.
      const sys::Fd node(::open(mount.target.c_str(), O_PATH | O_CLOEXEC));
      if (node) landlock.allow(node.get(), Use::device);
    } else if (mount.kind == Kind::bind || mount.kind == Kind::home || mount.kind == Kind::tmpfs) {
      // probe_host() resolved this path. If it contains a symlink now, someone has replaced a
      // component, and the open fails.
      const sys::Fd file = sys::open_at(AT_FDCWD, mount.target, O_PATH);
      mount.writable ? landlock.allow(file.get(), Use::write)
                     : allow_around(file, mount.target, hidden, landlock);
    }
  }
}

void drop_capabilities(const plan::LaunchSpec& spec) {
  using Set = std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)>;
  const Set held(::cap_get_proc(), ::cap_free);
  const Set kept(::cap_init(), ::cap_free);
  if (!held || !kept) sys::throw_errno("read capabilities");
  for (const cap_value_t capability : {CAP_DAC_OVERRIDE, CAP_FOWNER}) {
    cap_flag_value_t has = CAP_CLEAR;
    if (spec.overrides_owner) ::cap_get_flag(held.get(), capability, CAP_PERMITTED, &has);
    for (const cap_flag_t set : {CAP_PERMITTED, CAP_EFFECTIVE})
      ::cap_set_flag(kept.get(), set, 1, &capability, has);
  }
  sys::check(::cap_set_proc(kept.get()), "drop capabilities");
  // With no_new_privs, not even uid 0 regains a capability from execve.
  forbid_new_privileges();
}

}  // namespace jail::sandbox
