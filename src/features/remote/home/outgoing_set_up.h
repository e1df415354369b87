// Packs what a run on another machine gets of the user's set-up: profiles, options, variables and
// settings. It runs on your machine, and takes them from the plan of a local run. That is trusted,
// and has placeholders in place of secrets.
#pragma once

#include "features/remote/home/outgoing_files.h"

namespace jail::remote {

/// Fills in all but the streams and the secrets. `root` is Staged::root.
void pack_set_up(const plan::Plan& plan, const OutgoingFiles& files, const RemoteRun& run,
                 const std::string& root, Start& start, Visit& visit);

}  // namespace jail::remote
