// Turns a Request into a list of strings and back. The supervisor stores that list with a session,
// and `jail fork` reads it to start another session the same way. It is kept in jail's state
// folder, which no command can write, and so is trusted.
#pragma once

#include "plan/request.h"

namespace jail::plan {

/// A request's options and directory, for starting a fork the same way. Published ports are left
/// out, as only one session can have them, and so are the values that --env sets.
sys::Strings save_request(const Request& request);

struct RestoredRequest {
  Request request;
  sys::Strings unset;  ///< The variables whose values were left out.
};
RestoredRequest restore_request(const sys::Strings& options);

}  // namespace jail::plan
