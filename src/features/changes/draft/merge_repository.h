// Works out what a draft's refs, stashes and index become on a host that may have moved on, for
// `jail apply`. It changes nothing of the host's. Both sides' files are untrusted.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "features/changes/draft/drafted_refs.h"
#include "features/changes/draft/scratch_repository.h"
#include "features/changes/undo/git_change.h"
#include "features/changes/undo/git_dirs.h"

namespace jail::changes::draft {

struct GitOutcome {
  undo::GitChanges changes;
  sys::Strings conflicts;  ///< Each is described, as in "main (src/a.c)".
  sys::Strings remarks;    ///< What was merged, and what stays as the host has it.
};

/// The merge of one repository, with all its work trees.
class RepositoryMerge {
 public:
  /// `changes` are the draft's. With `force`, the draft's version of a path wins a conflict.
  RepositoryMerge(const Draft& draft, const Changes& changes, const std::string& common_dir,
                  bool force, GitOutcome& outcome);

  /// Adds to the outcome what follows from the changes in these git directories.
  void merge(const std::set<std::string>& git_dirs);
  const ScratchRepository& scratch() const { return scratch_; }

 private:
  DraftedRefs& drafted(const std::string& git_dir);
  bool is_ancestor(const std::string& older, const std::string& newer);
  void move(const std::string& git_dir, const std::string& name, const std::string& value);
  void merge_ref(const std::string& git_dir, const std::string& name);
  void merge_diverged(const std::string& git_dir, const std::string& name, const std::string& base);
  void merge_stashes();
  /// False if the host's HEAD stays on another branch than the draft's.
  bool merge_head(const std::string& git_dir);
  void merge_index(const std::string& git_dir);

  const Draft& draft_;
  const Changes& changes_;
  const std::string common_dir_;
  const bool force_;
  GitOutcome& outcome_;
  ScratchRepository scratch_;
  undo::RefReader host_;
  std::map<std::string, DraftedRefs> drafted_;
};

}  // namespace jail::changes::draft
