// Walks the whole tree beneath one root, and finds the files that look secret. It runs in the
// process that makes the plan. The tree is untrusted: it follows no symlink, opens only regular
// files, and reads a bounded part of each.
#pragma once

#include "features/secret_files/search_roots.h"

namespace jail::secret_files {

/// All paths are absolute.
struct Walked {
  sys::Strings suspects;      ///< They look secret, or are symlinks with such a name.
  sys::Strings unsearchable;  ///< Folders that could not be listed, but that a command could enter.
  sys::Strings work_trees;    ///< Folders that have a .git.
  sys::Strings links;         ///< Every symlink, if the root is writable.
  sys::Strings skipped;       ///< Caches, and folders that are listed by name.
};

/// Where the walks of one search store their listings.
struct ListingStore {
  std::string state;         ///< The real path of jail's state folder, which is never searched.
  sys::Fd folder;            ///< Empty if nothing can be stored.
  uint64_t fingerprint = 0;  ///< From Classifier::fingerprint().
};

/// It stays out of the other `roots`.
Walked walk_root(const plan::PartialPlan& plan, const Root& root, const std::vector<Root>& roots,
                 const ListingStore& store);

}  // namespace jail::secret_files
