// Tells the Unix sockets that the user's machine binds in a searched folder during a run from those
// of the command. Before Landlock ABI 9, only a mask keeps the command from connecting to one. The
// supervisor runs it. The command chooses the paths of its own sockets, and may move them.
#pragma once

#include "features/secret_files/live_authors.h"
#include "features/secret_files/live_folders.h"

namespace jail::secret_files {

class LiveSockets {
 public:
  /// Both must outlive this.
  LiveSockets(Authors& authors, const WatchedFolders& folders);

  enum class Verdict {
    harmless,  ///< It is the command's, or nothing is bound to it, or it is no socket.
    hosts,
    too_early,
  };
  Verdict judge(const std::string& path);

 private:
  /// The inode's number and its time of birth, since numbers are reused. Zeros if it is no socket.
  using Identity = std::pair<uint64_t, int64_t>;

  Identity identity_at(const std::string& path) const;
  void take(const sandbox::monitor::Write& write);

  Authors& authors_;
  const WatchedFolders& folders_;
  std::map<std::string, Identity> own_;
};

/// True if a socket is bound to the open `file`. Its owner notices nothing of the test.
bool is_bound(int file);

}  // namespace jail::secret_files
