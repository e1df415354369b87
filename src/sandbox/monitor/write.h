// One change that the command makes to a file or folder, as the write monitor describes it to the
// supervisor. The monitor has resolved the paths, but the command chose them, so they can have any
// length and hold any bytes.
#pragma once

#include <cstdint>
#include <string>

namespace jail::sandbox::monitor {

struct Write {
  enum class Kind {
    open,  ///< Of a regular file, for writing. It may create the file.
    truncate,
    mkdir,
    mknod,  ///< An empty file, a FIFO or a Unix socket.
    symlink,
    link,
    unlink,
    rmdir,
    rename,
    exchange,  ///< renameat2(2) with RENAME_EXCHANGE.
    chmod,     ///< Also a change of the ACL, which holds the mode.
  };

  Kind kind = Kind::open;
  /// The name that is made, changed or removed. It is absolute, and no folder in it is a symlink.
  std::string path;
  /// For link, rename and exchange, the other name; "" if the file has none, as after O_TMPFILE.
  /// For symlink, the link's target.
  std::string source;
  uint32_t flags = 0;  ///< Those of open(2) or renameat2(2).
  uint32_t mode = 0;   ///< What a new file or chmod asks for, less the umask.
};

}  // namespace jail::sandbox::monitor
