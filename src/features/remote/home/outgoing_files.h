// Lists what a jail on your machine would show of the project and of home.show, which is all that
// another machine gets. An earlier command may have written those files, so no symlink is followed.
#pragma once

#include "features/remote/home/trip.h"
#include "features/remote/wire.h"
#include "plan/plan.h"

namespace jail::remote {

struct OutgoingFiles {
  /// Fills in the members of `trip` that say what was sent.
  OutgoingFiles(const plan::Plan& plan, Trip& trip);

  std::string digest() const;
  /// For rsync's --files-from: each path with a zero byte. None is of a file in `unsent`.
  std::string names_of(const Stale& stale) const;

  Tree tree;
  sys::Strings tops;    ///< The folders and files that the tree lies in.
  sys::Strings unsent;  ///< Files whose real content rsync must not be able to read.
  /// For each entry of home.show, its real path here.
  std::map<std::string, std::string> shown;
};

}  // namespace jail::remote
