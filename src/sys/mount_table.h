// Reads a mount namespace's mountinfo (proc(5)), in any process. The text is the kernel's, but a
// command may have chosen the paths in it.
#pragma once

#include <string>
#include <vector>

namespace jail::sys {

/// The fields that are the same for a mount and for its copy in another namespace.
struct MountEntry {
  std::string device;  ///< "MAJOR:MINOR".
  std::string source;  ///< The path within that filesystem.
  std::string target;
};

std::vector<MountEntry> read_mount_table(int mountinfo);

}  // namespace jail::sys
