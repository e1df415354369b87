// Lists a project's latest runs of agents, so that `jail apply --conversation` can tell whose a
// conversation is. The supervisor writes the list in the state folder, so it is trusted.
#pragma once

#include <vector>

#include "plan/plan.h"

namespace jail::conversations {

struct AgentRun {
  std::string session;
  std::string name;
  std::string agent;
  std::string directory;  ///< From the project's root.
  std::string home;       ///< The private home, from the state folder.
  int64_t started = 0;    ///< In nanoseconds since 1970, as is the next.
  int64_t ended = 0;      ///< 0 while it lasts, or if it was killed.
};

/// Call this at the start, and again with `ended` set.
void record_run(const plan::PartialPlan& plan, const AgentRun& run);
/// Newest first.
std::vector<AgentRun> list_runs(const host::User& user, const std::string& project);

}  // namespace jail::conversations
