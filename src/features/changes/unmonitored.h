// Stands in for the write monitor in a run that has none: each writable folder of the host's gets a
// draft layer, which is applied through the guards when the run ends. The supervisor runs it. The
// layers are untrusted, as the command wrote them.
#pragma once

#include <optional>

#include "features/changes/drafting.h"

namespace jail::changes {

/// Empty if the command can write nothing of the host's but a draft that the user asked for.
std::optional<DraftChoice> choose_unmonitored_draft(const plan::Plan& plan);

/// The draft for the SharedFolders of a run that has a monitor; empty if there are none. It makes
/// those that are missing, and grants each, so that it is a mount of its own.
std::optional<DraftChoice> choose_shared_draft(const plan::Plan& plan, plan::Additions& additions);

/// Throws if the command could write a file of the host's directly.
void require_layers(const plan::Plan& plan);
/// Tells the user how this run's writes reach the host.
void announce_unmonitored(const plan::Plan& plan);

struct ExitReport {
  bool after_crash = false;
  bool quiet = false;
};

/// Gives the host the plain changes, as a record of the run, holds the guarded ones, and removes
/// the draft. After a conflict the draft stays, and the host is as it was.
void apply_at_exit(draft::Draft& draft, ExitReport report, supervisor::Outcome& outcome);

/// Does that for the project's runs whose supervisor was killed.
void apply_after_crashes(const host::User& user, const host::Project& project);

}  // namespace jail::changes
