// Finds the folder under `projects/` that holds a project's state. That folder never moves: it
// notes the identity of the project's folder, and two symlinks in `index/` lead to it, one named by
// that identity and one by the project's path. The supervisor and subcommands outside the jail use
// it, mostly through host/state.h. It reads only jail's own state, which is trusted.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::host {

/// Which state folder belongs to a project, and the content for its `folder` file.
struct StateEntry {
  std::string name;      ///< In `projects/`.
  std::string identity;  ///< As identity_of_folder() gives it.
  sys::Strings paths;    ///< Where jail has seen the project, in order. The last is today's.
  bool exists = false;
  bool needs_saving = false;  ///< It is new, it was adopted, or the project has been renamed.
};

/// Writes nothing. `top` is jail's state folder, and `path` the project's. Both are free of links.
StateEntry find_state_entry(const std::string& top, const std::string& path);

/// Writes the entry's `folder` file and its links. Its state folder must exist.
void save_state_entry(const std::string& top, const StateEntry& entry);

}  // namespace jail::host
