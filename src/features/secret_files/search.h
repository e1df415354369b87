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

  /// Each with the pattern that names it. One that is a link is given as the link.
  const policy::List<std::string>& hidden() const { return hidden_; }

  /// True if this agent has not yet been given, or refused, the project's secrets.
  bool is_undecided() const { return !agent_.empty() && !decided_ && !hidden_.empty(); }
  /// Records the user's answer for this agent. If it is yes, what is hidden now no longer is.
  void decide(const host::User& user, bool show);
  /// Remembers what was found, so that no later run misses it or takes it for tracked.
  void remember(const host::User& user) const;

 private:
  std::string state_;
  std::string agent_;
  bool decided_ = false;
  sys::Strings known_;
  sys::Strings found_;
  policy::List<std::string> hidden_;
};

}  // namespace jail::secret_files
