// Merges index entries and commits in a ScratchRepository, for `jail apply`. A file is merged as it
// is in the work tree, so a commit, the index and the work tree agree. What git prints is
// untrusted.
#pragma once

#include <optional>
#include <string>

#include "features/changes/draft/scratch_repository.h"
#include "git/staged.h"

namespace jail::changes::draft {

/// Empty if they conflict.
std::optional<git::Staged> merge_staged(ScratchRepository& scratch, const git::Staged& base,
                                        const git::Staged& host, const git::Staged& drafted);

struct CommitMerge {
  std::string base;
  std::string host;  ///< The first parent.
  std::string drafted;
  std::string message;
  bool force = false;  ///< Take the draft's version of a path that conflicts.
};

/// Returns the merge commit, or "" after it has added paths to `conflicts`.
std::string merge_commits(ScratchRepository& scratch, const CommitMerge& merge,
                          sys::Strings& conflicts);

}  // namespace jail::changes::draft
