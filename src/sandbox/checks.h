#pragma once

#include <functional>
#include <string>
#include <vector>

namespace jail::sandbox {

/// The advice for a failure whose cause the checks here can tell.
constexpr const char* kSeeDoctor = "run: jail doctor";

struct Check {
  std::string name;
  bool ok = false;
  std::string detail;  ///< What was found, or what failed.
  std::string fix;
  std::string cause;  ///< As in Diagnosis.
  int error = 0;
  bool required = true;       ///< False if a jail starts without it.
  bool is_namespace = false;  ///< True if the level `landlock` does without it.
};

/// Throws unless the kernel has what jail needs of Linux 5.19. It tests for the features and not
/// the version, since distributions backport them.
void require_minimum_kernel();

/// Runs `attempt` in a child process. It returns the detail, or throws.
Check try_in_child(std::string name, const std::function<std::string()>& attempt);

/// Tries each kernel feature that a jail needs, for real and one at a time.
std::vector<Check> check_kernel();

/// What to do about a launch that failed: the fix for the first feature that is missing, if any is.
/// With `landlock_only`, the launch was at the level `landlock`.
std::string launch_advice(bool landlock_only);

}  // namespace jail::sandbox
