// Enforces limits with cgroup v2, where a cgroup is delegated to the user. The supervisor makes the
// cgroup, and the limit monitor reads its counters and removes it. The limits are trusted.
#pragma once

#include <string>

#include "features/limits/settings.h"
#include "host/grant.h"

namespace jail::limits {

/// Looks for a place in the cgroup v2 tree that is this user's to manage: this process's own cgroup
/// or the one above it. Changes nothing.
Delegation find_delegation();

/// Read-only grants that show the caller's cgroup at /sys/fs/cgroup, as in a container. Runtimes
/// size their heaps and thread pools from it.
std::vector<host::Grant> cgroup_grants();

/// A cgroup made for one jail. No other cgroup is ever written to.
class Cgroup {
 public:
  /// Makes it beneath `limits.delegation`, with those limits that its controllers can hold. `own`
  /// is the number of jail's own processes in it.
  Cgroup(const Limits& limits, const std::string& name, uint64_t own);
  /// Takes charge of one that another process has made.
  explicit Cgroup(std::string folder) : folder_(std::move(folder)) {}
  /// Removes it, if it is empty.
  ~Cgroup();
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;

  const std::string& folder() const { return folder_; }
  void admit(pid_t pid) const;
  uint64_t killed_for_memory() const;
  uint64_t refused_forks() const;

 private:
  void apply(const Limits& limits, uint64_t own) const;
  void set(const char* file, const std::string& value) const;

  std::string folder_;
};

}  // namespace jail::limits
