// The copies of home's projects on the machine that runs them. rsync fills them, and runs work on
// drafts above them, so a copy changes only while no run uses it. The process at the end of home's
// connection runs this, and trusts home.
#pragma once

#include "features/remote/wire.h"
#include "plan/plan.h"

namespace jail::remote {

/// Reserves a copy for a run that is starting. Other starts of the project wait while this exists.
class Copy {
 public:
  Copy(const host::User& user, const Stage& wanted);

  const Staged& staged() const { return staged_; }
  /// Before rsync: removes what `tree` lacks, and tells which files have changed.
  Stale prepare(const Tree& tree) const;
  /// After rsync.
  void complete(const Tree& tree) const;

 private:
  Stage wanted_;
  sys::Fd lock_;
  Staged staged_;
};

/// True for options such as --read-only --write build. No draft would take those writes, so they
/// would change the shared copy.
bool writes_in_read_only_project(const plan::Plan& plan);

/// Writes `file` beneath the folder `top`. kRootMark becomes `root`.
void place_file(const std::string& top, const PlacedFile& file, const std::string& root);

/// Removes the copies and binaries that no run has used for a month.
void remove_unused(const host::User& user);

}  // namespace jail::remote
