// Turns a Request into a list of strings and back. The supervisor stores that list with a session,
// and `jail fork` reads it to start another session the same way. It is kept in jail's state
// folder, which no command can write, and so is trusted.
#pragma once

#include "plan/plan.h"

namespace jail::plan {

struct SavedRequest {
  /// They include the working directory. Published ports are left out, as only one session can have
  /// them, and so are the values that --env sets.
  sys::Strings options;
  sys::Strings argv;  ///< Without its secrets.
};
SavedRequest save_request(const PartialPlan& plan);

struct RestoredRequest {
  Request request;
  sys::Strings unset;         ///< The variables whose values were left out.
  bool lacks_secret = false;  ///< One of the command's arguments could not be completed.
};
/// A secret that was a variable's value is taken from this process's variable of that name.
RestoredRequest restore_request(const SavedRequest& saved);

}  // namespace jail::plan
