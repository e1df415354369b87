// Finds a jail's processes through /proc, also where no pid namespace separates them from the
// host's. Init, the reaper, the supervisor and the limit monitor use it. The command chooses its
// processes' names, so those are not trusted.
#pragma once

#include <sys/types.h>

#include <vector>

#include "sandbox/proc_files.h"

namespace jail::sandbox {

struct Descendant {
  pid_t pid;
  pid_t group;
};

/// The processes beneath `top`, parents first. `top` has to be a subreaper, or orphans are missed.
std::vector<Descendant> descendants_of(pid_t top);

/// Reaps the children that have died. False once no child is left.
bool reap_children();

/// For init: leaves its child `pid`, the write monitor, out of other_processes().
void exclude_write_monitor(pid_t pid);
/// For init: every other process in the jail.
std::vector<pid_t> other_processes();
void signal_other_processes(int signal);

}  // namespace jail::sandbox
