// Writes the JSON summary for --report, in the supervisor. The path is the user's, but the command
// may be able to change the folders and symlinks along it.
#pragma once

#include <chrono>
#include <string>

#include "plan/plan.h"
#include "supervisor/outcome.h"
#include "sys/fd.h"

namespace jail::supervisor {

/// The file for --report. It may lie where the command can write, so it is made only when the
/// command is gone, in place of whatever is then at its path.
class Report {
 public:
  /// Throws if the file could not be written. Removes that of an earlier run.
  explicit Report(const plan::PartialPlan& plan);

  void write(const Outcome& outcome, const host::HostPaths& paths) const;

 private:
  std::string session_;
  std::string path_;  ///< Free of links.
  sys::Fd stream_;    ///< Set if the path leads to a pipe, a device or an open descriptor.
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

/// Removes the file at the typed path if jail wrote it, so that it cannot pass for the report of a
/// run that fails before it has a plan. What a command can write is not known yet, so this follows
/// no symlink.
void remove_earlier_report(const std::string& typed);

}  // namespace jail::supervisor
