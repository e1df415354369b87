#pragma once

#include "support/scene.h"

namespace jail::test {

// For Command::before.

/// Takes away what a default Docker container lacks: namespaces, mounts, pidfd_getfd, io_uring and
/// the like by a seccomp filter, and most of root's capabilities. As with older versions of that
/// filter, process_vm_readv is refused too.
void enter_container();
/// Takes the one seccomp listener that a process can have, as WSL does.
void hold_the_listener();

/// `command` under enter_container().
Command contained(Command command);
/// `jail --isolation landlock ARGUMENTS...` under enter_container().
Command landlocked(const Scene& scene, const Strings& arguments);
/// The same with `OPTIONS... sh -c SCRIPT`, run to its end.
Result landlocked_sh(const Scene& scene, const std::string& script, const Strings& options = {});

/// Has the scene's jails see a kernel whose Landlock ABI is at most this.
void cap_landlock_abi(Scene& scene, int abi);
/// Each ABI from 2 to this kernel's that changes what jail does.
std::vector<int> landlock_abis();

}  // namespace jail::test
