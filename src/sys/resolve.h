// Resolves a path and reports the symlinks on the way. It is used mostly by the process that makes
// the plan. The path is untrusted: a command may have planted any of those symlinks, and the caller
// has to judge them.
#pragma once

#include <string>
#include <vector>

namespace jail::sys {

struct Link {
  std::string path;  ///< Only its last component is a symlink.
  std::string target;
};

/// Where a path leads, and through which symlinks.
struct Resolved {
  enum class Kind { missing, directory, file, socket, other };

  /// Has no symlinks. For a missing path, it is where the file would be created.
  std::string real;
  Kind kind = Kind::missing;
  std::vector<Link> links;  ///< Every link on the way, in order.
  int error = 0;            ///< For a missing path, the errno that says why.

  bool exists() const { return kind != Kind::missing; }
  bool is_directory() const { return kind == Kind::directory; }
};

/// realpath(3) that also tells which links it followed, so that the caller can judge them.
Resolved resolve(const std::string& absolute_path);

}  // namespace jail::sys
