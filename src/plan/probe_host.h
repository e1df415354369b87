#pragma once

#include <optional>

#include "host/hidden.h"
#include "host/host_paths.h"
#include "host/project.h"
#include "plan/facts.h"
#include "policy/policy.h"

namespace jail::plan {

struct ProbeInput {
  const policy::Policy& policy;
  const std::optional<host::Project>& project;
  const host::HostPaths& paths;
  const host::HideRules& hide;
  const policy::List<std::string>& secrets;
  const sys::Strings& argv;
  /// False where Landlock cannot refuse the host's Unix sockets, so that they must be hidden.
  bool kernel_guards_sockets;
};

/// Looks at the host for everything that the policy names. Changes nothing. Throws sys::Error for
/// a path that cannot be granted.
Facts probe_host(const ProbeInput& input);

}  // namespace jail::plan
