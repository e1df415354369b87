// Searches the project for secret files, and remembers them and the user's answers in the state
// folder. It runs in the process that makes the plan. The project and git's index are untrusted: a
// command could add a secret file to the index to make it look tracked.
#pragma once

#include <optional>
#include <string>

#include "plan/plan.h"

namespace jail::secret_files {

/// The untracked files in the project that are hidden by default, and what jail remembers of them.
class Secrets {
 public:
  Secrets() = default;
  /// Searches the project. Changes nothing.
  explicit Secrets(const plan::PartialPlan& plan);

  /// The files to hide, each with the origin of the pattern that matched it. A symlink is listed
  /// under its own path.
  const policy::List<std::string>& hidden() const { return hidden_; }

  /// True if files are hidden and the user has not yet said whether this agent may read them.
  bool is_undecided() const { return !agent_.empty() && !decided_ && !hidden_.empty(); }
  /// Records the user's answer for this agent. If `show` is true, the files that are hidden now no
  /// longer are.
  void decide(const host::User& user, bool show);
  /// Remembers what was found, so that no later run misses it or takes it for tracked.
  void remember(const host::User& user) const;

 private:
  std::string project_;
  std::string agent_;
  bool decided_ = false;
  sys::Strings known_;
  sys::Strings found_;
  policy::List<std::string> hidden_;
};

}  // namespace jail::secret_files
