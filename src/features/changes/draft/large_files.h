// Does git-lfs's part of a commit for `jail apply --branch`, which runs no filter program. It runs
// outside the jail. The draft's files are untrusted, and are only hashed and copied.
#pragma once

#include <string>

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// Stores `file` among git-lfs's objects in `common_dir`, and returns the pointer file to commit.
Item store_large_file(const Archive& archive, const std::string& common_dir, Item file);

/// Gives the host's repository the git-lfs objects that only the draft has.
void publish_large_files(const Draft& draft, const std::string& common_dir);

}  // namespace jail::changes::draft
