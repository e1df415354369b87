// Records a folder tree in the object store, reading only the files that have changed since the
// last scan. It runs in the supervisor and in subcommands outside the jail. The tree is untrusted,
// so no symlink is followed.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "features/changes/undo/objects.h"
#include "sys/text.h"

namespace jail::changes::undo {

struct ScanRules {
  /// Names of folders that can be made again. One in which git tracks a file is recorded anyway.
  sys::Strings skip;
  uint64_t budget = UINT64_MAX;  ///< Files beyond this many bytes are left out, the largest first.
  std::string state;             ///< jail's own folder, which is never recorded.
  std::set<std::string> hidden;  ///< Listed as skipped. This member is not stored.

  void fields(auto& codec) { codec(skip, budget, state); }
};

/// Gets the share of the work that is done, from 0 to 1. It is called from one thread at a time.
using Progress = std::function<void(double)>;

struct Scan {
  Item root;
  sys::Strings left_out;  ///< Over the budget, the largest first; then what could not be read.
  uint64_t bytes_read = 0;
};

/// The tree that a scan starts from. Files that have not changed since are not read.
struct Previous {
  Item tree;
  bool distrusted = false;  ///< The store may have lost some of its contents.
  /// Each folder is skipped or recorded as it was in `tree`. Otherwise a command could hide its
  /// changes by making a folder look skippable.
  bool binding = false;
};

Scan scan(const Objects& objects, const std::string& root, const Previous& previous,
          const ScanRules& rules, const Progress& progress);

}  // namespace jail::changes::undo
