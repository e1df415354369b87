// Works out why a kernel feature failed, and the smallest change that helps. It makes no system
// calls. `jail doctor` and the supervisor call it with facts about the machine, which are trusted.
#pragma once

#include <string>

#include "sandbox/machine.h"

namespace jail::sandbox {

enum class Feature {
  user_namespace,
  mounts,
  proc,
  network,
  landlock,
  seccomp,
  minimum_kernel,
  listener
};

constexpr const char* kUseNewerKernel = "jail needs Linux 5.19 or later; upgrade the kernel";

struct Diagnosis {
  std::string cause;  ///< One word, for scripts. docs/troubleshooting.md lists them.
  std::string fix;    ///< The reason, and after it what to do.
};

/// `error` is the errno with which the feature failed.
Diagnosis diagnose(Feature feature, int error, const Machine& machine);

/// The AppArmor profile that lets the program at `binary` use user namespaces.
std::string apparmor_profile(const std::string& binary);

}  // namespace jail::sandbox
