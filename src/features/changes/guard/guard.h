// The guard of one run. It keeps the command from planting files that programs outside the jail run
// by themselves, such as git hooks; docs/guards.md has the rules. It runs in the supervisor, and
// all of the project is untrusted input to it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "features/changes/guard/settle.h"
#include "host/project.h"
#include "plan/plan.h"

namespace jail::changes::guard {

class Guard {
 public:
  /// Takes or joins the baseline, makes the command's copies, and adds their mounts to `additions`.
  Guard(const plan::Plan& plan, plan::Additions& additions);

  /// The folders in which a change calls for check().
  sys::Strings watched_folders() const;
  /// While the command runs: carries git's settings both ways, and sweeps git's directories.
  void check();
  Settlement finish(const std::set<std::string>& covered_again);

 private:
  void block(const Ledger& ledger, const Baseline& baseline, bool writes_project, bool has_mounts,
             const plan::Facts& facts, plan::Additions& additions);
  void shadow_folder(const Ledger& ledger, const Baseline& baseline, const std::string& path,
                     const plan::Facts& facts, plan::Additions& additions);
  void shadow_config(const Ledger& ledger, const std::string& path, plan::Additions& additions);
  std::string stamp() const;

  const host::User& user_;
  Rules rules_;
  Run run_;
  sys::Fd live_;
  sys::Strings missing_in_git_;
  std::string stamp_;
};

/// True if the command can write somewhere in the project or its repository.
bool is_needed(const plan::Plan& plan);

/// True if a guarded run is going on in the project, or was killed. Takes no lock.
bool has_runs(const host::User& user, const std::string& project);

/// Settles the runs whose supervisor was killed.
std::vector<Settlement> recover(const host::User& user, const std::string& project);

}  // namespace jail::changes::guard
