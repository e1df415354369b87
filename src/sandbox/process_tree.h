#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

#include "sys/text.h"

/// Tells a jail's processes from the host's, where no pid namespace does.
namespace jail::sandbox {

/// The fields in the text of /proc/PID/stat, from the state on. The name before it may hold
/// anything.
sys::Strings fields_in_stat(std::string_view line);

struct Descendant {
  pid_t pid;
  pid_t group;
};

/// The processes beneath `top`, parents first. `top` has to be a subreaper, or orphans are missed.
std::vector<Descendant> descendants_of(pid_t top);

/// Reaps the children that have died. False once no child is left.
bool reap_children();

/// For init: every other process in the jail.
std::vector<pid_t> other_processes();
void signal_other_processes(int signal);

}  // namespace jail::sandbox
