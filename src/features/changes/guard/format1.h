// Migrates the runs that were killed under format 1, which compared the project with a baseline at
// exit. The next jail process in the project does it. The records are jail's own, but the project
// and the private copies are untrusted.
#pragma once

#include <map>

#include "features/changes/guard/records.h"

namespace jail::changes::guard::format1 {

struct File {
  Role role = Role::plain;
  Content content;
};
using Files = std::map<std::string, File>;

struct Guarded {
  bool blocked = false;  ///< The command could not write the host's copy.
};

struct Inventory {
  std::map<std::string, Guarded> guarded;
  Files files;
};

/// How things stood before the first of the runs that overlapped.
struct Baseline {
  Guarding rules;
  int64_t started = 0;
  Inventory inventory;
  Content tips;
  sys::Strings skipped_by_git;
};

/// A blocked folder or git configuration, and the copy that the command had in its place.
struct Shadow {
  std::string path;
  std::string copy;
  Role role = Role::plain;
  Files given;
  sys::Strings shown_through;  ///< Paths in it at which the host's own were mounted.
};

struct Run {
  std::string session;
  std::string command;
  std::vector<Shadow> shadows;
};

std::optional<Baseline> baseline_of(const host::User& user, const std::string& project);

/// Once none of them is live, turns them into killed runs of today's format.
void migrate_killed_runs(const host::User& user, const host::Project& project);

}  // namespace jail::changes::guard::format1
