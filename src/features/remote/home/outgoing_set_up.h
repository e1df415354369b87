// Packs what a run on another machine gets of the user's set-up: profiles, options, variables and
// settings. They are taken from a plan for your machine, so they have its placeholders for secrets.
#pragma once

#include "features/remote/home/outgoing_files.h"

namespace jail::remote {

/// Fills in all but the streams and the secrets. `root` is Staged::root.
void pack_set_up(const plan::Plan& plan, const OutgoingFiles& files, const Trip& trip,
                 const std::string& root, Start& start, Visit& visit);

}  // namespace jail::remote
