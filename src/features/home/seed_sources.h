// Reads the user's settings that go into the private home, and takes the secrets out. The process
// that makes the plan runs it, on the user's own files.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <map>

#include "features/agent_settings/filter.h"
#include "plan/plan.h"

namespace jail::home {

struct SeededDocument {
  /// What is merged. It holds no secret that the user has not exposed. Null for a file that cannot
  /// be parsed.
  std::shared_ptr<const host::Json> values;
  /// An administrator's settings, which are enforced at each start. Null if there are none.
  std::shared_ptr<const host::Json> managed;
  /// The user's JSON text, for the order of its keys only. It may hold secrets.
  std::string text;
};

/// In the plan's findings.
struct Seeds {
  std::vector<SeededDocument> documents;  ///< For each entry of home.json, in their order.
  /// The SHA-256 of the filtered copy of each file of home.seed that needs one, by its real path.
  std::map<std::string, std::string> filtered;
};

/// Gets the file's real path, its path from the home, and its status.
using SeedVisitor = std::function<void(const std::string&, const std::string&, const struct stat&)>;

/// Visits each file that the entry `written` of home.seed stands for. Links within a folder are
/// left out: they could lead to anything of the user's.
void for_each_seeded_file(const plan::Plan& plan, const std::string& written,
                          const SeedVisitor& visit);

/// The copy that the jail gets of the user's file. Empty if it gets none.
std::optional<std::string> filtered_copy(const std::string& real_path,
                                         agent_settings::SettingsFilter& filter);

/// Runs `step`, and reports its failure as that of the profile's entry at `origin`.
void attempt_seeding(const policy::Origin& origin, const std::function<void()>& step);

/// Returns Seeds as a finding, and lists what was left out of them in agent_settings::Omissions.
plan::Additions read_seeds(const plan::Plan& plan);

}  // namespace jail::home
