// Reads and parses the text files of /proc/PID. Init, the write monitor, the supervisor and the
// limit monitor use it. A command chooses its processes' names, so those are not trusted.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::sandbox {

/// The content of /proc/PID/NAME, or "" if the process has gone or the file cannot be read.
std::string read_proc_file(pid_t pid, std::string_view name);

/// The rest of the line of `text` that starts with `label`, or "".
std::string_view line_after(std::string_view text, std::string_view label);
/// The number that this rest starts with, or 0.
uint64_t number_after(std::string_view text, std::string_view label, int base = 10);

/// Splits the text of /proc/PID/stat into fields, from the state on. The process name before the
/// state may hold any character.
sys::Strings fields_in_stat(std::string_view line);
/// Those fields of a process; none if it has gone.
sys::Strings stat_fields(pid_t pid);
/// Whether a signal such as SIGTSTP has stopped the process.
bool is_stopped(pid_t pid);

}  // namespace jail::sandbox
