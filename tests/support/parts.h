// For the tests of faults in the write monitor, the proxy, the system layer and the container
// engine: their processes as Tracer names them, and a choice of calls that leaves none of them out.
#pragma once

#include <sys/xattr.h>

#include "support/catch.h"
#include "support/scoped_mount.h"
#include "support/seeds.h"
#include "support/tracer.h"

namespace jail::test {

constexpr const char* kWriteMonitor = "jail/1/1";
/// The holder, sudo, its helper, the leader of root's processes, and the program before its exec.
inline const Strings kLayerProcesses = {"__hold-system", "__sudo", "__root", "__root/1",
                                        "__root/1/1"};
/// The helper, the relay and the engine's init.
inline const Strings kEngineProcesses = {"__containers", "__containers/1", "__containers/1/1"};

/// Each process's calls, in an order that the seed chooses. `processes` must all be among them.
inline std::map<std::string, std::vector<SystemCall>> by_process(std::vector<SystemCall> calls,
                                                                 const Strings& processes) {
  Dice(seeds(1).front()).shuffle(calls);
  std::map<std::string, std::vector<SystemCall>> groups;
  for (auto& call : calls) groups[call.process].push_back(std::move(call));
  for (const auto& name : processes) {
    CAPTURE(name);
    REQUIRE(groups.contains(name));
  }
  return groups;
}

/// Keeps a folder in memory, unless the kernel's tmpfs cannot hold an overlay, as before Linux 6.6.
class FastFolder {
 public:
  explicit FastFolder(const std::string& folder) : tmpfs_(std::in_place, folder, "256m") {
    if (::setxattr(folder.c_str(), "user.a", "", 0, 0) != 0) tmpfs_.reset();
  }

 private:
  std::optional<ScopedTmpfs> tmpfs_;
};

}  // namespace jail::test
