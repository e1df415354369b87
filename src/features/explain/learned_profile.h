// Turns what a run lacked into a profile for the user to review. It runs in `jail learn`. The
// command has chosen every path and domain in its input, so credential stores and wide folders are
// never proposed.
#pragma once

#include "features/explain/access_trace.h"
#include "plan/plan.h"
#include "policy/catalog.h"
#include "policy/profile_text.h"
#include "supervisor/outcome.h"

namespace jail::explain {

class LearnedProfile {
 public:
  explicit LearnedProfile(const std::string& command);

  /// Keeps what `profile` grants already. Throws if it has a key that `jail learn` does not write,
  /// which would be lost.
  void keep(const policy::Profile& profile);
  void learn(const AccessTrace& trace, const supervisor::Outcome& outcome);

  const policy::ProfileText& profile() const { return text_; }
  size_t proposed() const { return proposed_; }
  /// The credential stores and hidden files that the command tried.
  const sys::Strings& flagged() const { return flagged_; }

 private:
  /// The paths that the command lacked. The value is true if it needs to write the path.
  using NeededPaths = std::map<std::string, bool>;

  void learn_network(const AccessTrace& trace, const supervisor::Outcome& outcome);
  void learn_paths(const AccessTrace& trace);
  void consider(const std::string& path, const AccessTrace::Path& wanted, NeededPaths& needed);
  NeededPaths condense(NeededPaths needed) const;
  bool is_too_wide(const std::string& folder, bool to_write) const;

  void propose(const policy::Item& item, const std::string& comment);
  void flag(const std::string& path);
  void decline(const std::string& subject, const std::string& why);

  std::shared_ptr<const plan::Plan> plan_;  ///< The plan of the traced run.
  policy::ProfileText text_;
  size_t proposed_ = 0;
  size_t declined_ = 0;
  sys::Strings flagged_;
};

}  // namespace jail::explain
