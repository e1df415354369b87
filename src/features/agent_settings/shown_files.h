// Looks for secrets in the settings, instructions, skills and hooks that a jail is shown and not
// given a copy of, and covers each file that has one with a filtered copy. The process that makes
// the plan runs it, on the user's own files and on the system's. It follows no symlink within them.
#pragma once

#include "features/agent_settings/filter.h"

namespace jail::agent_settings {

/// In the plan's findings: the new content of the cache of files that hold no secret, if it has
/// changed.
struct CleanFiles {
  std::optional<std::string> cache;
};

/// Adds the copies to `out`, and to `omissions` the files that have to be hidden whole. Throws if a
/// file of settings.files needs a copy, an agent runs, and the back end cannot show one.
void cover_shown_files(const plan::Plan& plan, SettingsFilter& filter, plan::Additions& out,
                       std::vector<Omission>& omissions);

/// Stores the cache beside the private home, for the next start.
void save_clean_files(const plan::Plan& plan);

/// True for a path among the managed settings of agents other than the one that this run starts.
bool is_others_setting(const plan::Plan& plan, const std::string& path);

}  // namespace jail::agent_settings
