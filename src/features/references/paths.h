// Shows one path that a source or a setting gives, and follows it according to its Meaning:
// instructions to their imports, a folder of skills to its links. The process that makes the plan
// runs it. The files that it reads may be untrusted; the Follower decides what is granted.
#pragma once

#include "features/references/follower.h"
#include "features/references/settings.h"

namespace jail::references {

/// Returns the file or folder at the absolute `path`, if the jail has it.
std::optional<sys::Resolved> follow_path(Follower& follower, const Word& path, const Rule& rule,
                                         Cause cause);

/// `path` itself, or the host's paths that match it if it has wildcards.
Words paths_matching(const Word& path);

/// The folder from which a relative path in the file at `path` counts.
Word folder_of(Follower& follower, const Word& path, const sys::Resolved& file);

}  // namespace jail::references
