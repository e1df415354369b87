// Reads a suspended execve or execveat out of its caller's memory. It runs on the supervisor's
// seccomp thread. What it reads is not trusted, and the caller can change it afterwards.
#pragma once

#include <optional>

#include "sandbox/seccomp_notify.h"
#include "sys/text.h"

namespace jail::command_rules {

struct Exec {
  sys::Strings paths;  ///< As the caller gave it, and with its links resolved.
  sys::Strings argv;
  std::string directory;
};

/// `name` is the call's path argument. Empty if there is no such program: a search of PATH calls
/// execve for each folder in turn. Throws sys::Error if the arguments cannot be read.
std::optional<Exec> read_exec(const sandbox::Notification& call, const std::string& name);

}  // namespace jail::command_rules
