// Puts entries back into a reflog and takes entries out, under git's own locks. No git command can
// insert an entry, and `git reflog delete` names one by a number that another git can shift. It
// runs in `jail undo`. The repository is untrusted, so no symlink is followed.
#pragma once

#include <string>

#include "git/refs.h"

namespace jail::git {

struct ReflogEdit {
  Reflog add;           ///< Each goes to its position, in this order, unless the log has it.
  sys::Strings remove;  ///< Lines, compared by identity_of_entry().
};

/// What the reflog of `name` would be after the edit.
Reflog edited_reflog(RefStore& store, const std::string& name, const ReflogEdit& edit);

/// Leaves the ref itself as it is. Throws, and changes nothing, if another git holds the lock.
void edit_reflog(const std::string& git_dir, const std::string& name, const ReflogEdit& edit);

}  // namespace jail::git
