// Finds out which kernel features work on this machine by trying each in a child process. `jail
// doctor` runs the checks, and so does the supervisor after a failed launch. No input comes from a
// jailed command.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace jail::sandbox {

/// The advice for a failure of which the cause is not known.
constexpr const char* kSeeDoctor = "run: jail doctor";

struct Check {
  std::string name;
  bool ok = false;
  std::string detail;  ///< What was found, or what failed.
  std::string fix;
  std::string cause;  ///< See Diagnosis::cause.
  int error = 0;
  bool required = true;       ///< False if a jail can start without this feature.
  bool is_namespace = false;  ///< True if `--isolation landlock` does not need this feature.
};

/// Throws unless the kernel has what jail needs of Linux 5.19. It tests for the features and not
/// the version, since distributions backport them.
void require_minimum_kernel();

/// False if a process above this one holds the only seccomp listener, as on WSL2.
bool can_have_listener();

/// Runs `attempt` in a child process. What it returns, or the error that it throws, becomes the
/// Check's `detail`.
Check try_in_child(std::string name, const std::function<std::string()>& attempt);

/// For such a child: moves it into a new user namespace, in which it keeps its ids, and into the
/// namespaces of the CLONE_NEW flags `more`.
void enter_namespaces(int more);

/// Tries each kernel feature that a jail needs, for real and one at a time.
std::vector<Check> check_kernel();

/// Advice for a launch that failed: the fix for the first missing kernel feature, or else
/// kSeeDoctor. `landlock_only` says that the launch used `--isolation landlock`.
std::string launch_advice(bool landlock_only);

}  // namespace jail::sandbox
