// Follows a path through the rename of a folder, for the supervisor's records of a run. It works on
// text alone, so the paths need not be trusted.
#pragma once

#include <string>

#include "sys/path.h"

namespace jail::changes {

/// Where `path` is once `from` has been renamed to `to`.
inline std::string after_rename(const std::string& path, const std::string& from,
                                const std::string& to) {
  return sys::is_within(path, from) ? sys::rebase(path, from, to) : path;
}

}  // namespace jail::changes
