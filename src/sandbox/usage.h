// Measures and signals a jail's processes from outside, through /proc. The supervisor and the limit
// monitor use it. The command controls the names and the number of processes and files, so those
// are not trusted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/launch_spec.h"
#include "sandbox/proc_files.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// One process in a jail.
struct Member {
  std::string pid;  ///< As the jail's /proc numbers it.
  std::string name;
  uint64_t threads = 0;
  uint64_t private_bytes = 0;  ///< Memory that no file backs, whether in RAM or in swap.
  uint64_t shared_bytes = 0;   ///< Shared memory that it has mapped.
};

/// A jail's processes and in-memory folders, seen from outside through the jail's own /proc.
class Usage {
 public:
  /// A value for `top`: the jail's processes run under gVisor's kernel. They then count as one
  /// member, which is signalled through init.
  static constexpr pid_t kSecondKernel = -1;
  /// The init of such a jail touches this file when the command has written anything.
  static constexpr const char* kActivityFile = "/run/activity";

  /// `root` is the jail's root. `top` is 0 if the jail has a /proc of its own, or else init's pid.
  /// Call this before the command starts, while the paths in `spec` still lead to its mounts.
  Usage(int root, const plan::LaunchSpec& spec, pid_t top);
  /// The same view for another process, from the first one's folders(), top() and own().
  Usage(int root, const sys::Strings& folders, pid_t top, uint64_t own);

  /// The paths of the in-memory folders.
  sys::Strings folders() const;
  pid_t top() const { return top_; }
  /// In a pid namespace, how many of the lowest pids are not the command's: init's, and those of
  /// the write monitor's three threads.
  uint64_t own() const { return own_; }

  /// Every process but init. A page that several of them share counts in full for each.
  std::vector<Member> members() const;
  /// Replaces the figures with proportional set sizes (PSS). This walks the process's page tables.
  void refine(Member& member) const;
  /// The memory in the in-memory folders.
  uint64_t folder_bytes() const;
  /// The memory in the memfd files that `members` have open.
  uint64_t memfd_bytes(const std::vector<Member>& members) const;
  /// The path of an in-memory folder that has no room left, or "".
  std::string full_folder() const;
  /// A number that changes when a process writes anything, anywhere.
  uint64_t write_mark() const;

  bool signal(const std::string& pid, int number) const;
  /// Signals all but init. False if there was none.
  bool signal_all(int number) const;

 private:
  sys::Strings pids() const;
  std::vector<Member> processes() const;
  Member second_kernel() const;
  std::string read(const std::string& pid, const char* file) const;

  sys::Fd proc_;
  pid_t top_;  ///< Where /proc is the host's, the process that the members descend from; else 0.
  uint64_t own_;
  std::vector<std::pair<std::string, sys::Fd>> folders_;
  // Only under gVisor.
  sys::Fd activity_;
  mutable sys::Fd memory_file_;
};

}  // namespace jail::sandbox
