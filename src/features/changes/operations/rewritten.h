// What an apply or an undo has done to the project, as plain data for the caller's report. The
// problems quote paths that a jailed command chose, so they are not trusted.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::changes {

struct Rewritten {
  std::string undo_id;    ///< The session to undo to take it back. Empty if nothing was changed.
  sys::Strings problems;  ///< Describes the changes that could not be made.
};

}  // namespace jail::changes
