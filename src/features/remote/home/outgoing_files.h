// Lists what a local jail would show of the project and of home.show, which is all that another
// machine gets. It runs on your machine. An earlier command may have written those files, so no
// symlink is followed.
#pragma once

#include "features/remote/home/remote_run.h"
#include "features/remote/wire.h"
#include "plan/plan.h"

namespace jail::remote {

struct OutgoingFiles {
  /// Fills in the members of `run` that say what was sent.
  OutgoingFiles(const plan::Plan& plan, RemoteRun& run);

  std::string digest() const;
  /// The list for rsync's --files-from, with a zero byte after each path. It leaves out `unsent`.
  std::string names_of(const Stale& stale) const;

  Tree tree;
  sys::Strings tops;    ///< The folders and files at which the tree starts.
  sys::Strings unsent;  ///< Files whose real content rsync must not be able to read.
  /// For each entry of home.show, its real path on your machine.
  std::map<std::string, std::string> shown;
};

}  // namespace jail::remote
