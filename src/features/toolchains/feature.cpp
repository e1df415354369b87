#include "features/toolchains/feature.h"

#include "features/toolchains/devices.h"
#include "features/toolchains/finder.h"
#include "features/toolchains/registries.h"

namespace jail::toolchains {

void follow_toolchains(policy::Policy& policy, const host::HostPaths& paths) {
  find_toolchains(policy, paths);
  follow_registries(policy, paths);
  hide_device_registers(policy);
}

std::vector<host::Grant> toolchain_grants(const policy::Policy& policy) {
  std::vector<host::Grant> grants = device_grants(policy.toolchains.devices);
  for (const auto& [path, origin] : policy.toolchains.found) {
    grants.push_back({path, host::Access::read, origin});
  }
  for (const auto& [path, origin] : policy.toolchains.blanked) {
    grants.push_back({sys::resolve("/dev/null"), host::Access::device, origin, path});
  }
  return grants;
}

sys::Strings grant_warnings(const plan::Facts& facts) {
  sys::Strings warnings;
  for (const auto& grant : facts.grants) {
    if (grant.access != host::Access::socket) continue;
    if (auto warning = socket_warning(grant); !warning.empty()) {
      warnings.push_back(std::move(warning));
    }
  }
  return warnings;
}

}  // namespace jail::toolchains
