#include "supervisor/parts.h"

#include "sys/path.h"

namespace jail::supervisor {

void put_own_programs_first(policy::Policy& policy, const host::HostPaths& paths,
                            const policy::Origin& origin) {
  const std::string front = sys::parent_of(plan::kOwnBinary) + ":";
  const std::string path = paths.variable("PATH");
  if (!path.starts_with(front))
    policy.env.set.push_back({{"PATH", front + (path.empty() ? "/usr/bin:/bin" : path)}, origin});
}

}  // namespace jail::supervisor
